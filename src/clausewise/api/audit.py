"""Finding labels that are probably wrong."""

from typing import TYPE_CHECKING, Any

from clausewise.api.plain import returning_json
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name
from clausewise.data.in_memory import training_texts
from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.analysis.audit import Audit


def run_audit(
    texts: Any,
    labels: Any,
    *,
    features: Any = None,
    ordered: bool | None = None,
    classes: Any = None,
    backbone: Any = "auto",
    random_state: int | None = 0,
    verbose: bool = False,
    device: str = "auto",
) -> "Audit":
    """Rank the rows by how likely their label is wrong.

    Parameters
    ----------
    texts, labels : array-like of shape (rows,)
        As for `TextClassifier.fit`.
    features : list of str, optional
        As for `TextClassifier.fit`: a table's other columns, which judge the labels together with the texts.
    ordered : bool, optional
        As for `TextClassifier`. Ordered labels are ranked by their distance from the `expected` rating.
    classes : list of names, optional
        With `ordered`, the names from the lowest to the highest.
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
    from clausewise.task.class_names import described
    from clausewise.training.options import Options
    from clausewise.training.order import ordering

    options = Options(
        backbone=backbone, class_weight="none", random_state=random_state, precision="fp32", device=device
    )
    reporter = make_reporter(verbose)
    if classes is not None and not ordered:
        raise InputError(
            f"{argument_name('classes')} gives the order of names, so it needs {argument('ordered', True)}."
        )
    order = ordering(ordered, [] if classes is None else [*described(classes)], labels, options, reporter)
    return audit(training_texts(texts, labels, reporter, features), labels, order, options, reporter)


audit = returning_json(run_audit, "audit")
