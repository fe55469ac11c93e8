"""HTML pages: each is one file that loads nothing. Templates escape every value."""

import functools
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, takewhile
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from clausewise import __version__
from clausewise.core.files import replacing
from clausewise.core.messages import counted
from clausewise.core.wording import abstention, label_names, percent, span_noun
from clausewise.explain.explanation import ExplainedText
from clausewise.model.prediction import Prediction
from clausewise.report.clause_labels import overall_abstention, stretches
from clausewise.report.highlights import column_runs, runs

# What neither HTML nor XML can hold: most control characters, halves of surrogate pairs, and two non-characters.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MOST_CHARACTERS, _CHARACTERS_BESIDE_A_TEXT = 25_000_000, 80


def showable(text: str) -> str:
    """The text with U+FFFD in place of each character that a page cannot hold."""
    return _UNSHOWABLE.sub("\ufffd", text)


def render(template_name: str, **context: Any) -> str:
    """Fill one of `templates/`. A page extends `base.html`, whose blocks are `title`, `body` and `script`."""
    return showable(_environment().get_template(template_name).render(context))


def fitting(texts: Iterable[str]) -> int:
    """How many of the first texts a page can list, and still open quickly."""
    sizes = accumulate(len(text) + _CHARACTERS_BESIDE_A_TEXT for text in texts)
    return len([*takewhile(lambda size: size <= _MOST_CHARACTERS, sizes)])


def explanations_fragment(explanations: Sequence[ExplainedText]) -> str:
    """Highlighted texts for a notebook. It has no script, styles only itself and follows the notebook's theme."""
    return render("fragment.html", explanations=explanations)


def write_explanations(
    explanations: Iterable[tuple[str, ExplainedText]], path: str | Path, *, subtitle: str = ""
) -> int:
    """Write the page of `explain`, with each row under its heading, and return the number of its rows."""
    return _write_rows("explanations.html", explanations, path, subtitle)


def write_clause_labels(rows: Iterable[tuple[str, Prediction]], path: str | Path, *, subtitle: str = "") -> int:
    """Write the page of a label for each clause likewise, and return the number of its rows."""
    return _write_rows("clause_labels.html", rows, path, subtitle)


def _write_rows(template_name: str, rows: Iterable[Any], path: str | Path, subtitle: str) -> int:
    """While the rows arrive, in constant memory."""
    count = 0

    def tally(row: Any) -> Any:
        nonlocal count
        count += 1
        return row

    rest = map(tally, rows)
    first = next(rest, None)
    context = {"first": first, "rows": chain([first] if first else [], rest), "subtitle": subtitle}
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.writelines(map(showable, _environment().get_template(template_name).generate(context)))
    return count


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("clausewise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = __version__
    environment.filters.update(
        stretches=stretches,
        overall_abstention=overall_abstention,
        span_noun=span_noun,
        abstention=abstention,
        runs=runs,
        column_runs=column_runs,
        counted=counted,
        percent=percent,
        label_names=label_names,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment
