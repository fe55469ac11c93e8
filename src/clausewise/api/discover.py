"""Finding the topics of texts that have no labels and no class list."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from clausewise import data
from clausewise.api import models
from clausewise.api.teachers import open_teacher
from clausewise.core.errors import InputError
from clausewise.core.files import StrPath, write_text
from clausewise.core.messages import argument, argument_name
from clausewise.core.notebook import fragment
from clausewise.core.progress import Reporter
from clausewise.core.settings import check_whole
from clausewise.core.wording import short_name
from clausewise.data.in_memory import texts_of
from clausewise.data.output import output_format
from clausewise.data.own_columns import identifiers
from clausewise.data.provenance import identified
from clausewise.report.progress import make_reporter
from clausewise.task.class_names import ClassList, TopicItem, merged

if TYPE_CHECKING:
    from clausewise.analysis.topic_list import TopicList
    from clausewise.model.encoder import Encoder
    from clausewise.model.predictor import Predictor
    from clausewise.teacher.base import Teacher

FORMATS = (".csv", ".tsv", ".xlsx", ".html", ".json")
_ROWS_AT_ONCE = 512


class Topics(dict[str, Any]):
    """What `discover` returns: a dict with the keys of the command's JSON. A notebook shows it as a table.

    It can be given as `classes` to `TextClassifier.fit` and to `label`. Before that, you may rename or delete the items
    of its `"topics"`, and give two of them one name to merge them.

    Examples
    --------
    >>> from clausewise import Topics
    >>> issubclass(Topics, dict)
    True
    """

    def __init__(self, result: "TopicList") -> None:
        super().__init__(result.to_json())
        self["topics"] = [*map(TopicItem, self["topics"], (topic.examples for topic in result.topics))]
        self._result = result

    def save(self, path: str | Path) -> None:
        """Write the topics as they were found.

        Parameters
        ----------
        path : path
            Its extension decides: .csv, .tsv or .xlsx for a table that `--classes` reads, .html for the page, or .json.
        """
        data.check_output(target := Path(path).expanduser(), formats=FORMATS)
        save(self._result, target)

    def __repr__(self) -> str:
        return f"<Topics: {self._result.headline().text}>"

    def _repr_html_(self) -> str:
        return fragment(self._result.parts(with_quotes=True))


def discover(
    texts: Any,
    *,
    topics: int | None = None,
    model: Any = None,
    teacher: str | Callable[[list[str]], Any] | None = None,
    teacher_model: str | None = None,
    backbone: Any = "auto",
    random_state: int | None = 0,
    verbose: bool = False,
    device: str = "auto",
) -> Topics:
    """Find what the texts are about, with no labels and no class names. A text can have several topics, or none.

    Parameters
    ----------
    texts : array-like of str, a table, or RowStream
        A table's text column is found as in a file. With what `stream` returns, a file need not fit in memory, and the
        page shows each row's id.
    topics : int, optional
        How many topics to find. By default, the texts decide.
    model : TextClassifier, or what `load` opens, optional
        Find only the topics that this model's classes miss.
    teacher : an OpenAI-compatible address, or a function, optional
        It names the topics and their themes. A function takes a list with one text for each, of typical words and
        passages, and gives a name or None for each.
    teacher_model : str, optional
        The name of the model at the address.
    backbone : str, Path or settings, default="auto"
        A pretrained encoder, in place of the default for the texts' language.
    random_state : int or None, default=0
        The same texts and seed give the same topics.
    verbose, device
        As for `TextClassifier`.

    Returns
    -------
    Topics
        A dict. `"topics"` lists the topics, the largest first, each with its `name`, `theme`, `words`, `rows` (a count)
        and `quotes`. `"assigned"` has the names of each text's topics, the main one first.

    Raises
    ------
    InputError
        If the texts are too few, or all alike.

    Examples
    --------
    >>> from clausewise import discover, stream
    >>> found = discover(stream("reviews.csv"))  # doctest: +SKIP
    >>> [(topic["name"], topic["rows"]) for topic in found["topics"]]  # doctest: +SKIP
    >>> found.save("topics.html")  # doctest: +SKIP
    """
    reporter = make_reporter(verbose)
    opened = None if model is None else _opened(model, device, reporter)
    namer = open_namer(teacher, teacher_model, reporter)
    found = find(
        texts, reporter, topics=topics, model=opened, teacher=namer, backbone=backbone, seed=random_state, device=device
    )
    return Topics(found)


def open_namer(teacher: Any, model_name: str | None, reporter: Reporter) -> "Teacher | None":
    """The teacher that names topics, if one is given."""

    def refuse(_: object) -> NoReturn:
        raise InputError(
            f"Topics are named by a language model, so {argument_name('teacher')} needs its address, such as "
            f"http://127.0.0.1:8080/v1. To find what a saved model's classes miss, give {argument('model')}."
        )

    return open_teacher(teacher, model_name, reporter, refuse)


def find(
    texts: Any,
    reporter: Reporter,
    *,
    topics: int | None = None,
    model: "Predictor | None" = None,
    teacher: "Teacher | None" = None,
    backbone: Any = "auto",
    seed: int | None = 0,
    device: str = "auto",
) -> "TopicList":
    """The typed result of `discover`."""
    from clausewise.analysis.discover import discover
    from clausewise.analysis.topic_names import named_by
    from clausewise.core.seed import choose_seed

    encoder, is_stream = _opener(topics, backbone, device, reporter), isinstance(texts, data.RowStream)
    rows = _identified(texts) if is_stream else ((text, "") for text in texts_of(texts, reporter))
    name = short_name(texts.name) if is_stream else ""
    found = discover(rows, name, encoder, topics, model, choose_seed(seed), reporter)
    return named_by(teacher, found, reporter) if teacher else found


def find_classes(
    texts: list[str],
    reporter: Reporter,
    *,
    of_opinions: bool,
    topics: int | None = None,
    backbone: Any = "auto",
    seed: int | None = 0,
    device: str = "auto",
) -> ClassList:
    """Two or more discovered topics for a model to learn. Those `of_opinions` are named by their subjects alone."""
    from clausewise.analysis.discover import discover_classes
    from clausewise.core.seed import choose_seed

    encoder, cure = _opener(topics, backbone, device, reporter), f"Name some topics with {argument('classes')}."
    try:
        entries = discover_classes(texts, encoder, topics, choose_seed(seed), reporter, of_opinions=of_opinions)
    except InputError as error:
        raise InputError(f"{error} {cure}") from None
    if len(entries) < 2:
        raise InputError(f"These texts show fewer than two topics. {cure}")
    return merged(entries)


def _opener(topics: Any, backbone: Any, device: str, reporter: Reporter) -> Callable[[list[str]], "Encoder"]:
    """Check the arguments, and give what opens an encoder that suits some texts."""
    from clausewise.api.learning import open_encoder
    from clausewise.backbones.devices import choose_device
    from clausewise.backbones.settings.names import resolve_backbone
    from clausewise.discovery.encoders import encoder_for

    check_whole(argument_name("topics"), topics, 1, optional=True)
    choose_device(device)
    if not resolve_backbone(backbone).pretrained:
        raise InputError(f"Topics are found with a pretrained encoder. Give another {argument_name('backbone')}.")

    def encoder(sample: list[str]) -> "Encoder":
        chosen = encoder_for(sample) if backbone == "auto" else backbone
        return open_encoder(chosen, sample, device, reporter).encoder

    return encoder


def save(result: "TopicList", path: StrPath) -> None:
    """Write the page, the JSON or the table of topics, as the extension says."""
    extension = output_format(Path(path), FORMATS)
    if extension == ".html":
        from clausewise.report.topics_page import topics_page

        write_text(path, topics_page(result))
    elif extension == ".json":
        write_text(path, json.dumps(result.to_json(), indent=2) + "\n")
    else:
        data.write_rows(result.class_rows() or [dict.fromkeys(["name", "description"])], path)


def _opened(model: Any, device: str, reporter: Reporter) -> "Predictor":
    if isinstance(model, str | Path):
        return models.open_model(model, reporter, device=device)
    if not hasattr(model, "predictor_"):
        raise InputError(f"model must be a fitted TextClassifier or a saved model's folder, not {model!r}.")
    fitted: Predictor = model.predictor_
    return fitted


def _identified(stream: data.RowStream) -> Iterator[tuple[str, str]]:
    if not (rows := [*islice(stream, _ROWS_AT_ONCE)]):
        raise InputError(f"{stream.name} has no rows. It needs a text in each row.")
    while rows:
        some = data.Dataset(stream.name, [], [], [], [row.columns for row in rows], text_columns=stream.text_columns)
        yield from zip((row.text for row in rows), map(identified, identifiers(some)), strict=True)
        rows = [*islice(stream, _ROWS_AT_ONCE)]
