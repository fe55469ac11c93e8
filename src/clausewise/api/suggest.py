"""Choosing the texts most worth labelling next."""

from typing import TYPE_CHECKING, Any

from clausewise.analysis.suggestions import Suggestions
from clausewise.core.values import as_labels, as_texts, is_blank
from clausewise.data import RowStream
from clausewise.data.audited import findings_among, with_guesses
from clausewise.data.columns import cell
from clausewise.data.label_choice import holding
from clausewise.data.names import Role, role_of
from clausewise.data.own_columns import column_among
from clausewise.data.table import Record, means_no_labels
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor


def suggest(
    model: "Predictor",
    texts: Any,
    n: int,
    *,
    labels: Any = None,
    labels_name: str = "labels",
    missing_label: Any = -1,
    random_state: int | None,
    verbose: bool,
) -> Suggestions:
    """The `n` most useful texts. Those that have one of the `labels`, other than `missing_label`, are passed over."""
    from clausewise.analysis.suggest import suggest, without_labelled
    from clausewise.task.label_table import from_table

    texts, reporter = as_texts(texts), make_reporter(verbose)
    if labels is not None:
        labels = from_table(labels, model.task, None) or labels
        texts = without_labelled(texts, as_labels(labels), missing_label, labels_name, reporter)
    return suggest(model, texts, n, random_state, reporter)


def suggest_from_file(
    model: "Predictor", stream: RowStream, n: int, *, label: str | None, missing_label: str | None, seed: int
) -> tuple[Suggestions, list[Record], str]:
    """The suggestions by the file's row numbers; the same as the file's own rows; and the column to fill in there."""
    rows = list(stream)
    for note in stream.notes:
        make_reporter(True).note(note)
    records = [row.columns for row in rows]
    columns = _label_columns(model, stream, records, label)
    filled = [[cell(record, column) for column in columns] for record in records]
    found = suggest(
        model,
        [row.text for row in rows],
        n,
        labels=[next((each for each in row if not is_blank(each)), None) for row in filled] if columns else None,
        labels_name=" + ".join(columns),
        missing_label=missing_label or -1,
        random_state=seed,
        verbose=True,
    )
    to_fill = with_guesses(rows, found.to_json(), columns or model.task.columns)
    for each in found.rows:
        each.row = rows[each.row - 1].number
    return found, to_fill, " + ".join(columns or model.task.columns) or "label"


def _label_columns(model: "Predictor", stream: RowStream, records: list[Record], label: str | None) -> list[str]:
    """The model's own if it has several; or the one that holds its classes, or else an empty one called "label"."""
    if means_no_labels(label):
        return []
    if model.task.columns and label in (None, *model.task.columns):
        return model.task.columns
    if label:
        return [column_among(records, "DATA", label, "label")[0]]
    names = list(dict.fromkeys(name for record in records for name in record))
    free = [name for name in names if name not in (*stream.text_columns, *model.features.names, *findings_among(names))]
    called = (name for name in free if role_of(name) == (Role.LABEL, True))
    empty = (name for name in called if all(is_blank(record.get(name)) for record in records))
    return [*filter(None, [holding(model.task.classes, records, free) or next(empty, None)])]
