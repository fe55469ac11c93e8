"""Comparing backbones and methods over several seeds."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise.api.pages import page_path
from clausewise.api.plain import returning_json
from clausewise.core.files import write_text
from clausewise.core.settings import check_choice, check_whole
from clausewise.data.in_memory import pair_like, training_texts
from clausewise.model.features import refuse_features
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.analysis.comparison import Comparison


def run_comparison(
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
) -> "Comparison":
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
        The rows to score, without those that are among `texts`. By default, each seed holds out a fifth of the rows.
    metric : {"accuracy", "macro_f1"}, default="accuracy"
        What to compare. Ordered labels are also compared by their mean error, under the key `ordered`.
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
    from clausewise.analysis.compare import compare, entries_of
    from clausewise.analysis.comparison import METRICS
    from clausewise.analysis.run_log import RunLog
    from clausewise.analysis.trials import Trials, scored_examples
    from clausewise.task.examples import training_examples, usable, validation_examples
    from clausewise.training.options import Options
    from clausewise.training.order import ordering

    options = Options(class_weight=class_weight, epochs=epochs, precision=precision, device=device)
    page, reporter = page_path(report), make_reporter(verbose)
    check_whole("seeds", seeds, 1)
    check_choice("metric", metric, METRICS)
    entries = entries_of(backbones, augments, controls)
    texts = training_texts(texts, labels, reporter)
    refuse_features(texts, "compare sets networks against each other, which read the texts alone")
    test, validation = (pair_like(pair, texts, reporter) for pair in (test, validation))
    task, examples = training_examples(
        ordering(None, [], labels, options, reporter).applied(usable(texts, labels, reporter)), reporter
    )
    test_rows, scored = (None, task) if test is None else scored_examples(test, task, examples, reporter)
    valid_rows = validation_examples(validation, task, examples, reporter)
    log = RunLog(Path(runs).expanduser() if runs else None)
    result = compare(
        entries, Trials(task, examples, test_rows, scored, valid_rows, options, log, reporter), seeds, metric
    )
    if page:
        from clausewise.report.comparison import comparison_page

        write_text(page, comparison_page(result))
    return result


compare = returning_json(run_comparison, "compare")
