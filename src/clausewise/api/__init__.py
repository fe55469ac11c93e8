"""The functions that compute a result and then show it. Each imports its heavy parts only when it runs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise.core.files import write_text
from clausewise.data import check_output
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.analysis.evaluate import Measures
    from clausewise.analysis.findings import Source
    from clausewise.analysis.summarize import Request
    from clausewise.model.predictor import Predictor


def audit(
    texts: Any,
    labels: Any,
    *,
    backbone: Any = "auto",
    random_state: int | None = 0,
    verbose: bool = False,
    device: str = "auto",
) -> list[dict[str, Any]]:
    """Rank the rows by how likely their label is wrong.

    Parameters
    ----------
    texts, labels : array-like of shape (rows,)
        As for `TextClassifier.fit`.
    backbone : str, Path or settings, default="auto"
        A pretrained one reads each text once, and only its head is fitted for each fold. Any other is trained.
    random_state : int or None, default=0
        Decides the folds.
    verbose, device
        As for `TextClassifier`.

    Returns
    -------
    list of dict
        Every row that has a text and a label, the most suspect first: `row` (from 1), `text`, `label`, the `suggested`
        label, a `score` from 0 to 1, `suspect`, and the `clause` that speaks most for a suggestion that differs.

    Examples
    --------
    >>> from clausewise import audit
    >>> texts = [f"{word} meal number {number}" for number in range(12) for word in ("lovely", "awful")]
    >>> worst, *others = audit(texts, ["bad", *["bad", "good"] * 11, "bad"], backbone="textcnn:embedding=32")
    >>> worst["text"], worst["suggested"]
    ('lovely meal number 0', 'good')
    """
    from clausewise.analysis.audit import audit
    from clausewise.training.plan import Options

    options = Options(
        backbone=backbone, class_weight="none", random_state=random_state, precision="fp32", device=device
    )
    return audit(texts, labels, options, make_reporter(verbose))


def compare(
    texts: Any,
    labels: Any,
    *,
    backbones: Any = "auto",
    augments: Any = "atmix",
    controls: str | Sequence[str] = (),
    seeds: int = 3,
    test: tuple[Any, Any] | None = None,
    validation: tuple[Any, Any] | None = None,
    metric: str = "accuracy",
    epochs: int | None = None,
    class_weight: Any = None,
    precision: str = "auto",
    runs: str | Path | None = None,
    report: str | Path | None = None,
    verbose: bool = False,
    device: str = "auto",
) -> dict[str, Any]:
    """Train every backbone plainly and with every method, once for each seed, and say which differences are real.

    Parameters
    ----------
    texts, labels : array-like of shape (rows,)
        As for `TextClassifier.fit`.
    backbones, augments : one or a list, default="auto", "atmix"
        What `TextClassifier` takes. Plain training and a TF-IDF baseline always run.
    controls : str or list of {"steps", "repeat"}, default=()
        "steps" trains plainly for as many steps as each method that adds rows. "repeat" repeats the misclassified
        rows unmixed.
    seeds : int, default=3
        How many, counting from 0.
    test : (texts, labels), optional
        The rows to score. By default, each seed holds out a fifth of the rows.
    metric : {"accuracy", "macro_f1"}, default="accuracy"
        What to compare.
    runs : str or Path, optional
        A file that keeps each finished run, so that the same call continues after a stop.
    report : str or Path, optional
        An HTML page to write.
    validation, epochs, class_weight, precision, verbose, device
        As for `TextClassifier` and its `fit`.

    Returns
    -------
    dict
        The JSON of the `compare` command. Each item of its `results` has the `scores` by seed, their `mean` and
        `spread`, the mean `seconds`, and the `difference` from its `reference` with a 95% `interval` and a
        `verdict`; or else why it was `refused`.

    Examples
    --------
    >>> from clausewise import compare
    >>> texts = [f"{word} meal number {number}" for number in range(12) for word in ("lovely", "awful")]
    >>> result = compare(texts, ["good", "bad"] * 12, backbones="sanet", augments="mixup", seeds=2, epochs=1)
    >>> [line["name"] for line in result["results"]]
    ['sanet + none', 'sanet + mixup', 'TF-IDF']
    """
    from clausewise.analysis.compare import Design, compare
    from clausewise.report.comparison import comparison_page
    from clausewise.training.plan import Options

    options = Options(class_weight=class_weight, epochs=epochs, precision=precision, device=device)
    page = _page(report)
    rows: dict[str, Any] = {"test": test, "validation": validation, "runs": runs}
    design = Design(backbones=backbones, augments=augments, controls=controls, seeds=seeds, metric=metric, **rows)
    result = compare(texts, labels, design, options, make_reporter(verbose))
    if page:
        write_text(page, comparison_page(result))
    return result


def evaluate(
    model: "Predictor",
    texts: Any,
    labels: Any,
    measures: "Measures",
    *,
    report: str | Path | None,
    verbose: bool,
    source: "Source | None" = None,
) -> dict[str, Any]:
    """The scores, and their page if `report` names one. `source` is what the page calls the model and the rows."""
    from clausewise.analysis.evaluate import evaluate

    page, reporter = _page(report), make_reporter(verbose)
    scores, findings = evaluate(model, texts, labels, measures, reporter, source, for_page=page is not None)
    if page and findings:
        from clausewise.report.evaluation_page import write_report

        write_report(page, scores, findings, reporter.notes)
    return scores


def label(
    data: Any,
    project: str | Path,
    *,
    classes: Any = None,
    multi_label: bool = False,
    model: str | Path | None = None,
    backbone: str | Path | None = None,
    host: str = "127.0.0.1",
    port: int = 8001,
    token: str | None = None,
    allow_host: str | Sequence[str] = (),
    device: str = "auto",
    ready: Callable[[str], object] | None = None,
    verbose: bool = True,
    reading: dict[str, Any] | None = None,
) -> None:
    """Serve the labelling page, as the `label` command does, and return after Ctrl-C or SIGTERM.

    Parameters
    ----------
    data : path, table or None
        Whatever `read` takes, with or without labels. With None, the project goes on with the rows that it has.
    project : path
        The project's folder, new or from an earlier call.
    classes : list or dict, optional
        Names, or a mapping from name to description. They can also be named in the page.
    multi_label : bool, default=False
        Whether a text can have several classes. A file or a model with several says so itself.
    model : path or str, optional
        A model whose encoder, classes and knowledge to start from.
    backbone : path or str, optional
        A pretrained encoder, in place of the default for the texts' language.
    host, port, token, allow_host, ready
        As for `TextClassifier.serve`, but any other host than this machine needs a token.
    device : str, default="auto"
    verbose : bool, default=True
        Whether to print the page's address, and what was guessed about the file.
    reading : dict, optional
        Keywords of `read`, such as `{"text": "body"}`. With `{"label": "none"}`, no labels are read.

    Returns
    -------
    None

    Examples
    --------
    >>> import signal, httpx
    >>> from clausewise import TextClassifier, label
    >>> TextClassifier("textcnn").fit(["late", "too late", "broken", "so broken"], [0, 0, 1, 1]).save("model")
    >>> def ask_and_stop(url):
    ...     print(httpx.get(f"{url}/health", timeout=60, trust_env=False).json())
    ...     signal.raise_signal(signal.SIGINT)  # As Ctrl-C does.
    >>> rows = [{"text": "It came late."}, {"text": "It broke."}]
    >>> label(rows, "project", model="model", port=0, ready=ask_and_stop, verbose=False)
    {'status': 'ok'}
    """
    from clausewise.labelling.app import serve
    from clausewise.labelling.session import Request
    from clausewise.task.class_names import described

    request = Request(
        data=data,
        reading=reading or {},
        classes=None if classes is None else described(classes),
        multi_label=multi_label,
        model=None if model is None else str(model),
        backbone=None if backbone is None else str(backbone),
        device=device,
    )
    hosts, folder = [allow_host] if isinstance(allow_host, str) else allow_host, Path(project).expanduser()
    serve(folder, request, make_reporter(verbose), host=host, port=port, token=token, allow_host=hosts, ready=ready)


def summarize(
    model: "Predictor",
    texts: Any,
    request: "Request",
    *,
    report: str | Path | None,
    verbose: bool,
    names: tuple[str, str] = ("", ""),
) -> dict[str, Any]:
    """The summary, and its page if `report` names one. `names` are what the page calls the model and the rows."""
    from clausewise.analysis.summarize import summarize

    page = _page(report)
    summary = summarize(model, texts, request, make_reporter(verbose))
    if page:
        from clausewise.report.summary_page import summary_page

        write_text(page, summary_page(summary, *names))
    return summary


def calibrate(
    model: "Predictor", texts: Any, labels: Any, out_of_scope: Any, target_accuracy: float | None, *, verbose: bool
) -> "Predictor":
    """The model with its confidence and abstention fitted on these rows, and the notes of that."""
    from clausewise.calibration.recalibrate import recalibrate

    reporter = make_reporter(verbose)
    return recalibrate(model, texts, labels, out_of_scope, target_accuracy, reporter).with_record(notes=reporter.notes)


def _page(report: str | Path | None) -> Path | None:
    if not report:
        return None
    check_output(page := Path(report).expanduser(), formats=[".html"])
    return page
