"""Results in a notebook: plain dicts and lists that also draw themselves, in the notebook's own colours and tables."""

from collections.abc import Iterable
from html import escape
from typing import Any

from clausewise.core.result import Bar, Facts, Part, Result, Sentence, Table
from clausewise.core.values import without_surrogates
from clausewise.core.wording import excerpt, label_names

_MOST_ROWS = 200
_TONES = {
    "plain": "",
    "heading": "font-weight: bold; font-size: 1.15em",
    "aside": "opacity: .72",
    "warning": "border-left: 3px solid #e0a020; padding-left: .6em",
}
_SCROLLING = "max-height: 32em; overflow: auto; margin: .5em 0 1em"
_ALIGNED = {"l": "left", "r": "right"}


class ShownDict(dict[str, Any]):
    """A result's JSON. Libraries rebuild a dict from its items alone, so `result` is optional. A pickle is plain."""

    def __init__(self, items: Any = (), result: Result | None = None) -> None:
        super().__init__(items)
        self._result = result

    def _repr_html_(self) -> str | None:
        return fragment(self._result.parts()) if self._result else None

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


class ShownRows(list[dict[str, Any]]):
    """Rows of JSON, drawn as they are now, so that they can be sorted and sliced first."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return ShownRows(found) if isinstance(index, slice) else found

    def _repr_html_(self) -> str:
        first = self[:_MOST_ROWS]
        heads = [*dict.fromkeys(key for row in first for key in row)]
        align = "".join("r" if any(type(row.get(key)) in (int, float) for row in first) else "l" for key in heads)
        rows: list[list[str | Bar]] = [[_as_cell(row.get(key)) for key in heads] for row in first]
        return fragment([Table(heads, rows, align=align), *_left_out(len(self))])

    def __reduce__(self) -> Any:
        return list, (list(self),)


def shown(result: Result) -> Any:
    """The result's JSON, as a dict or a list that a notebook draws."""
    values = result.to_json()
    return ShownRows(values) if isinstance(values, list) else ShownDict(values, result)


def fragment(parts: Iterable[Part]) -> str:
    """HTML with no script and no style sheet. The classes keep Jupyter from reading dollar signs as mathematics."""
    return f'<div class="clausewise tex2jax_ignore mathjax_ignore">{"".join(map(_html, parts))}</div>'


def _html(part: Part) -> str:
    if isinstance(part, Sentence):
        return f'<p style="{_TONES[part.tone]}">{_text(part.text)}</p>'
    if isinstance(part, Facts):
        return _table([], [[fact.name, fact.value, fact.meaning] for fact in part.items], "lll")
    title = f"<p><b>{_text(part.title)}</b></p>" if part.title else ""
    notes = [Sentence(part.caption, "aside")] if part.caption else []
    table = _table(part.heads, part.rows[:_MOST_ROWS], part.sides())
    return title + table + "".join(map(_html, [*notes, *_left_out(len(part.rows))]))


def _table(heads: list[str], rows: list[list[str | Bar]], sides: str) -> str:
    def line(cells: Iterable[str | Bar], tag: str) -> str:
        pairs = zip(cells, sides, strict=False)
        boxes = (f'<{tag} style="text-align: {_ALIGNED[side]}">{_cell(cell)}</{tag}>' for cell, side in pairs)
        return f"<tr>{''.join(boxes)}</tr>"

    head = f"<thead>{line(heads, 'th')}</thead>" if heads else ""
    body = "".join(line(row, "td") for row in rows)
    return f'<div style="{_SCROLLING}"><table>{head}<tbody>{body}</tbody></table></div>'


def _cell(cell: str | Bar) -> str:
    if isinstance(cell, Bar):
        return f'<div style="width: {10 * cell.share:.2f}em; height: .7em; background: #2f8ae8"></div>'
    return _text(cell)


def _text(text: str) -> str:
    return f"<bdi>{escape(without_surrogates(text))}</bdi>"


def _left_out(rows: int) -> list[Sentence]:
    return [Sentence(f"These are the first {_MOST_ROWS} of {rows:,} rows.", "aside")] if rows > _MOST_ROWS else []


def _labelled(span: dict[str, Any]) -> str:
    labels = [_as_cell(span[key]) for key in ("prediction", "topic", "sentiment") if span.get(key) is not None]
    return f"{span['text']} [{', '.join(labels)}]" if labels else span["text"]


def _as_cell(value: Any) -> str:
    if isinstance(value, dict):
        return excerpt(", ".join(f"{key}: {_as_cell(item)}" for key, item in value.items()))
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return " ".join(map(_labelled, value))
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else excerpt(label_names(value))
