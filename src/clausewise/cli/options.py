"""The arguments that several commands share."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from clausewise import data
from clausewise.core.errors import InputError
from clausewise.data.flat import EXCEL_ROWS, check_sheet_size
from clausewise.data.notes import what_was_read
from clausewise.report.console import tell

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor

DataArgument = Annotated[
    str, Argument(metavar="DATA", help="A file or folder of labelled texts, or - for standard input.")
]
TextsArgument = Annotated[
    str | None, Argument(metavar="[DATA]", help="A file or folder of texts, or - for standard input.")
]
ModelArgument = Annotated[
    str,
    Argument(metavar="MODEL", help="A saved model, an ONNX export, or a fine-tuned classifier's folder or hub name."),
]
InputOption = Annotated[
    list[str] | None, Option("--input", metavar="TEXT", help="A text to use in place of DATA. Repeat it for several.")
]
RowsOption = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write a .jsonl, .json, .csv, .tsv, .xlsx or .parquet file."),
]
OrderedOption = Annotated[
    bool | None,
    Option(
        "--ordered/--no-ordered",
        help="Whether the labels are steps of a scale, such as stars. Names take their order from --classes. By "
        "default, numbers are ordered if the texts show that they are.",
    ),
]
JsonOption = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
RawOption = Annotated[bool, Option("--raw", help="When writing CSV, do not escape cells that look like formulas.")]
EpochsOption = Annotated[
    int | None, Option(metavar="N", help="How many passes to make over the data. By default, its size decides.")
]
TeacherModelOption = Annotated[
    str | None, Option(metavar="NAME", help="The name of the language model at the address in --teacher.")
]
ValidOption = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="Labelled rows for choosing the best epoch and calibrating. By default, some rows of DATA are held out.",
    ),
]
ClassWeightOption = Annotated[
    str | None,
    Option(
        metavar="balanced|none",
        help="With balanced, every class counts equally. With none, every row does. By default, only rare classes "
        "get extra weight.",
    ),
]
TargetAccuracyOption = Annotated[
    float | None,
    Option(
        metavar="SHARE",
        help="Flag unsure texts for a person, so that the remaining answers reach this accuracy, such as 0.95. "
        "Without a target, a model abstains on about a tenth of the texts.",
    ),
]
FeatureOption = Annotated[
    list[str] | None,
    Option(
        "--feature",
        metavar="COLUMN",
        help="A column of numbers, categories or dates to use beside the text. Repeatable.",
    ),
]
DeviceOption = Annotated[
    str, Option(metavar="NAME", help="Where to run: cpu, cuda or cuda:N. auto uses a GPU if there is one.")
]
HostOption = Annotated[
    str, Option(metavar="ADDRESS", help="The address to listen on. By default, only this machine can connect.")
]
PortOption = Annotated[int, Option(metavar="N", min=0, max=65535, help="The port to listen on. 0 picks a free one.")]
AllowHostOption = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Also accept requests for this host name, such as a proxy's. Repeatable."),
]
FastOption = Annotated[
    bool, Option("--fast", help="Predict faster, at an expected cost of at most 0.5 percentage points of accuracy.")
]
PrecisionOption = Annotated[
    str | None,
    Option(
        metavar="auto|fp32|bf16",
        help="The number format of training, and of prediction in PyTorch, as on a GPU. auto trains in bfloat16 where "
        "the hardware has it, and predicts in fp32. By default, a saved model keeps its own setting.",
    ),
]


@dataclasses.dataclass(frozen=True)
class Reading:
    """How DATA is read. The fields are the keywords of `clausewise.read`."""

    text: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The text column, by name or number from 1. Repeatable.")
    ] = None
    label: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The label column, by name or number from 1. Repeatable.")
    ] = None
    questions: Annotated[
        bool | None,
        Option("--questions", help="Ask each label column apart, even if the columns share their values."),
    ] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="The file's encoding, such as cp1252.")] = None
    separator: Annotated[str | None, Option(metavar="CHARACTER", help="The character between the columns.")] = None
    header: Annotated[bool | None, Option("--header/--no-header", help="Whether row 1 names the columns.")] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The Excel sheet, by name or number from 1.")] = None
    label_separator: Annotated[
        str | None, Option(metavar="CHARACTER", help="The character between several labels in one cell.")
    ] = None
    missing_label: Annotated[
        str | None,
        Option(metavar="LABEL", help="The value that means no label, such as -1. Give 'none' if every value is one."),
    ] = None

    def for_model(self, model: "Predictor") -> "Reading":
        """How a file is read for this model: by the columns that it trained on, and by its labels."""
        alike = self.like(model.record.training.text_columns, model.task.tags, model.task.columns)
        alike = dataclasses.replace(_ForModel(**vars(alike)), trained_label=model.record.training.label_column)
        return alike.with_features(model.features.names).with_sentiment(model.sentiment is not None)

    def with_sentiment(self, sentiment: bool) -> "Reading":
        """For an opinion model, or for any other."""
        keywords: dict[str, Any] = vars(self) | {"sentiment": sentiment}
        return _ForModel(**keywords)

    def with_features(self, features: list[str] | None) -> "Reading":
        """With each text carrying its cells in these columns, in place of any others."""
        return dataclasses.replace(_ForModel(**vars(self)), features=features)

    def like(self, trained_on: list[str], tags: list[Any] | None, asked: list[str]) -> "Reading":
        """The same, for a model that is about to train on these columns and tags, and to answer the columns `asked`."""
        flags = {field.name: getattr(self, field.name) for field in dataclasses.fields(Reading)}
        flags["questions"] = asked or None
        kept: dict[str, Any] = {name: vars(self).get(name) for name in ("features", "trained_label")}
        return _ForModel(**flags, trained_on=trained_on, tags=tags, **kept)

    def read(
        self,
        source: str | list[str],
        *,
        classes: list[Any] | None = None,
        rationales: str | None = None,
        updating: bool = False,
    ) -> data.Dataset:
        """The labelled rows of one or more files, with what was guessed and skipped told on standard error."""
        dataset = data.read(source, **vars(self), classes=classes, rationales=rationales, updating=updating)
        for sentence in what_was_read(dataset):
            tell(sentence.text, "yellow" if sentence.tone == "warning" else "")
        return dataset

    def read_pair(self, source: str | None) -> tuple[list[str], list[Any]] | None:
        """The texts and labels of a further file, if one is named."""
        if source is None:
            return None
        dataset = self.read(source)
        return dataset.texts, dataset.labels

    def read_texts(self, source: str | None, columns: list[str]) -> list[str] | None:
        """The texts of a further file, if one is named: in these columns if it has them, whatever DATA's options."""
        if source is None:
            return None
        try:
            stream = Reading(text=columns or None).stream(source, None)
        except InputError:
            stream = Reading().stream(source, None)
        with stream:
            return [row.text for row in stream]

    def stream(self, source: str | None, texts: list[str] | None, output: Path | None = None) -> data.RowStream:
        """The rows of DATA, or of `--input`. More than a sheet holds are refused now, and not after hours of work."""
        if (source is None) == (not texts):
            raise InputError('Give either DATA (a file, or - for standard input) or --input "a text".')
        if source is None:
            from clausewise.api.predict import stream_of

            return stream_of(texts or [])
        if output and output.suffix.lower() == ".xlsx" and Path(source).is_file():
            with self._open(source) as counting:
                check_sheet_size(sum(1 for _ in islice(counting, EXCEL_ROWS + 1)), 0, str(output))
        stream = self._open(source)
        if stream.text_columns:
            tell(f"Reading {stream.name}. The texts are in the column {' + '.join(stream.text_columns)}.")
        return stream

    def count(self, source: str | None) -> int | None:
        """The rows of DATA, where a person is watching the progress and DATA can be read twice."""
        if source in (None, "-") or not sys.stderr.isatty() or not (Path(str(source)).is_file()):
            return None
        with self._open(str(source)) as stream:
            return sum(1 for _ in stream)

    def stream_keywords(self) -> dict[str, Any]:
        """Those that `clausewise.stream` takes."""
        return {name: value for name, value in vars(self).items() if name != "tags"}

    def _open(self, source: str) -> data.RowStream:
        return data.stream(source, **self.stream_keywords())


@dataclasses.dataclass(frozen=True, kw_only=True)
class _ForModel(Reading):
    """With the keywords of `clausewise.read` that a model gives, and no flag."""

    trained_on: list[str] | None = None
    tags: list[Any] | None = None
    features: list[str] | None = None
    sentiment: bool = False
    trained_label: str | None = None


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `Reading`, and pass them to it as its `reading` argument."""
    shared = inspect.signature(Reading).parameters
    own = [value for name, value in inspect.signature(command).parameters.items() if name != "reading"]
    parameters = [value.replace(kind=value.KEYWORD_ONLY) for value in (*own, *shared.values())]

    @functools.wraps(command)
    def wrapper(**options: Any) -> None:
        command(reading=Reading(**{name: options.pop(name) for name in shared}), **options)

    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {value.name: value.annotation for value in parameters}
    return wrapper


def input_paths(*sources: str | Path | None) -> list[Path]:
    """The files and folders among a command's inputs, which no output may overwrite."""
    return [Path(source) for source in sources if source not in (None, "-") and source and Path(source).exists()]
