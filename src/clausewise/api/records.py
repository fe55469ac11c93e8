"""Records, such as a request's: rows as dicts, which a model reads by the columns that it trained on."""

from collections.abc import Sequence

from clausewise.core.errors import InputError
from clausewise.core.messages import listed
from clausewise.data.columns import cell, row_text_of
from clausewise.data.names import Role, role_of
from clausewise.data.table import Record
from clausewise.model.features import name_key
from clausewise.model.predictor import Predictor

_TEXT = "text"


def text_columns(model: Predictor) -> list[str]:
    """The keys of a record that hold its text. A model that trained on bare texts reads `text`."""
    return model.record.training.text_columns or [_TEXT]


def record_texts(model: Predictor, records: Sequence[Record]) -> list[str]:
    """Each record's text, carrying its features. A key may be null, but one that is absent is probably misspelt."""
    columns, features = text_columns(model), model.features.names
    texts = []
    for number, record in enumerate(records, 1):
        cells, keys = cells_of(model, record), _keys(model, record)
        if lacking := [name for name, value in cells.items() if value is None and not _has(record, keys, name)]:
            raise InputError(
                f"The model reads {listed([*cells], limit=12)}, and record {number} lacks {listed(lacking)}. "
                "Send null for what is not known."
            )
        texts.append(row_text_of(cells, columns, features, "records", number))
    return texts


def cells_of(model: Predictor, record: Record) -> Record:
    """What the model reads of a record, under the names that it trained on."""
    keys, names = _keys(model, record), (*text_columns(model), *model.features.names)
    return {name: cell(record, keys.get(name_key(name), name)) for name in names}


def ids_in(record: Record) -> Record:
    """The keys by which its sender finds a record again, such as `id` and `ticket_id`."""
    return {
        key: value for key, value in record.items() if role_of(key)[0] is Role.ID and not isinstance(value, list | dict)
    }


def _keys(model: Predictor, record: Record) -> dict[str, str]:
    """The record's own spelling of each name. `text` also stands for a model's only text column."""
    keys, columns = {name_key(key): key for key in record}, text_columns(model)
    if len(columns) == 1 and _TEXT in keys:
        keys.setdefault(name_key(columns[0]), keys[_TEXT])
    return keys


def _has(record: Record, keys: dict[str, str], name: str) -> bool:
    """A nested column, such as "meta.channel", is blank wherever its outer object is there."""
    return name_key(name) in keys or name.partition(".")[0] in record
