"""`clausewise.summarize`, which needs no model, and the result of a summary in Python."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise import data
from clausewise.api import summarize as api
from clausewise.core.errors import InputError
from clausewise.core.notebook import ShownDict, fragment

if TYPE_CHECKING:
    from clausewise.analysis.summary import Summary


class Report(ShownDict):
    """What `summarize` returns: a dict with the keys of the command's JSON. A notebook shows its findings and tables.

    Examples
    --------
    >>> from clausewise import Report
    >>> issubclass(Report, dict)
    True
    """

    _result: "Summary | None"

    def save(self, path: str | Path) -> None:
        """Write the summary as it was made.

        Parameters
        ----------
        path : path
            Its extension decides: .html for the page, .xlsx for the workbook, or .json.
        """
        if self._result is None:
            raise InputError("This is a copy of a summary's numbers, without its rows. Save the original.")
        data.check_output(target := Path(path).expanduser(), formats=api.FORMATS)
        api.save(self._result, target)

    def _repr_html_(self) -> str | None:
        return fragment(self._result.reading_order()) if self._result else None


def summarize(
    texts: Any,
    *,
    by: Any = None,
    rating: Any = None,
    classes: Any = None,
    topics: int | None = None,
    sentiment: bool | None = None,
    date_order: str | None = None,
    labelled: tuple[Any, Any] | None = None,
    report: str | Path | None = None,
    backbone: Any = "auto",
    device: str = "auto",
    verbose: bool = False,
) -> Report:
    """What people praise and complain about, what that costs in ratings, and what is changing. It needs no model.

    With a model of your own, call `TextClassifier.summarize`.

    Parameters
    ----------
    texts : array-like of str, table or RowStream
        With a data frame, or what `stream` returns, `by` and `rating` may be names of its columns, and the page and
        the workbook show each row's id.
    by : array-like of shape (rows,), optional
        A value for each text. Its groups are compared or, if the values are dates, searched for changes. For several
        columns, give a list of them, a mapping from their names, or a data frame.
    rating : array-like of shape (rows,), optional
        Each text's stars or score. Blanks are allowed.
    classes : list, mapping or Topics, optional
        The topics: names, names with descriptions, or what `discover` returns. By default, they are discovered.
    topics : int, optional
        How many topics to discover. By default, the texts decide.
    sentiment : bool, optional
        With False, topics are only counted, as suits texts that hold no opinions.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year, where the dates of `by` do not show it.
    labelled : (texts, labels), optional
        A random sample with each text's list of topics. It corrects the topics' shares for the model's errors.
    report : str or Path, optional
        A file to write: the page (.html), the workbook (.xlsx) or the JSON (.json).
    backbone : str, Path or settings, default="auto"
        A pretrained encoder, in place of the defaults for the texts' language.
    device, verbose
        As for `TextClassifier`.

    Returns
    -------
    Report
        A dict. Its `"classes"` give each topic's `share`, `sentiment`, `reasons` and effect on the `rating`, and its
        `"by"` has the `changes`.

    Raises
    ------
    InputError
        If no `classes` are given, and the texts are too few or too alike to show two topics.

    Examples
    --------
    >>> from clausewise import stream, summarize
    >>> summary = summarize(stream("reviews.xlsx"), by="date", rating="stars")  # doctest: +SKIP
    >>> {topic: found["rating"]["lost"] for topic, found in summary["classes"].items()}  # doctest: +SKIP
    >>> summary.save("report.html")  # doctest: +SKIP
    """
    summary = api.summarize(
        None,
        texts,
        by=by,
        rating=rating,
        topics=api.TopicSource(classes, topics, backbone, device),
        sentiment=sentiment,
        labelled=labelled,
        date_order=date_order,
        report=report,
        verbose=verbose,
    )
    return Report(summary.to_json(), summary)
