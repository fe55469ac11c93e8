"""Plots. They are drawn on figures of their own, so pyplot's state is never touched."""

import io
import math
import re
import threading
import warnings
from pathlib import Path
from typing import Any, Protocol
from xml.etree import ElementTree

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator, PercentFormatter

from clausewise import data
from clausewise.core.arrays import Floats
from clausewise.core.errors import DataWarning
from clausewise.core.files import replacing, write_text
from clausewise.report import fonts
from clausewise.report.pages import render, showable
from clausewise.report.widgets import one_line

ATTENTION_FORMATS = (".html", ".svg", ".png")
BLUE, ORANGE = "#2f8ae8", "#f08214"
"""The pages' two colours, which read on light and dark and with any kind of colour blindness."""

_MOST_WORDS_ON_AN_AXIS = 100
_LONGEST_WORD = 24
_THEMED = {"#000000": "currentColor", "#ffffff": "var(--surface)", "#b0b0b0": "var(--line)", "#cccccc": "var(--line)"}
_SAVING = threading.Lock()


class Attention(Protocol):
    """What is drawn of an `AttentionMap`."""

    words: list[str]
    matrix: Floats
    layer: int

    def strongest_links(self) -> list[tuple[str, list[tuple[str, float]]]]: ...


def inline_svg(figure: Figure) -> str:
    """The figure as markup for a page. What is black, white or a grid line follows the page's theme.

    Its text stays text, for the browser to draw in any script, and a `$` in it is never mathematics.
    """
    for text in figure.findobj(Text):
        text.set_parse_math(False)
    root = ElementTree.fromstring(_svg(figure, transparent=True))
    for node in root.iter():
        # HTML knows SVG's names without their namespaces.
        node.tag = node.tag.rpartition("}")[2]
        node.attrib = {name.rpartition("}")[2]: value for name, value in node.attrib.items()}
        if node.tag == "g":
            node.attrib.pop("id", None)  # They would repeat in the next plot on the page.
        elif node.tag == "style":
            node.text = ".plot * { stroke-linejoin: round }"
        if style := node.get("style"):
            colours = "#000000" if node.tag == "text" else "|".join(_THEMED)
            node.set("style", re.sub(colours, lambda colour: _THEMED[colour[0]], style))
    root.attrib.update({"class": "plot", "fill": "currentColor", "role": "img"})
    if label := figure.get_label():
        root.set("aria-label", str(label))
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def attention_axes(axes: Axes, attention_map: Attention) -> AxesImage:
    """Draw the heat map with its words on the axes, and return the image, for a colour bar.

    A row is the word that attends. A long text names every so-manyth word.
    """
    image = axes.imshow(attention_map.matrix, cmap="viridis", vmin=0, interpolation="none")
    places, words = _named_words(attention_map)
    side = min(axes.bbox.width, axes.bbox.height) * 72 / axes.figure.dpi
    style: dict[str, Any] = {
        "parse_math": False,
        "usetex": False,
        "fontfamily": [*fonts.covering(words)[0], "sans-serif"],
        "fontsize": min(10, max(3, 0.85 * side / len(places))),
    }
    axes.set_xticks(places, words, rotation=90, ha="right", va="center", rotation_mode="anchor", **style)
    axes.set_yticks(places, words, **style)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return image


def attention_svg(attention_map: Attention) -> str:
    """The heat map, to stand in a notebook."""
    return inline_svg(_attention_figure(attention_map))


def save_attention(attention_map: Attention, path: str | Path) -> None:
    """Write the heat map as a page (.html) or a picture (.svg, .png)."""
    path = Path(path).expanduser()
    data.check_output(path, formats=ATTENTION_FORMATS)
    figure, name = _attention_figure(attention_map), path.name.lower()
    if name.endswith(".html"):
        context = {"layer": attention_map.layer, "links": attention_map.strongest_links(), "plot": inline_svg(figure)}
        write_text(path, render("attention.html", **context))
        return
    figure.axes[0].set_title(str(figure.get_label()), fontsize=11)
    if name.endswith(".svg"):
        write_text(path, _svg(figure, bbox_inches="tight", pad_inches=0.2))
        return
    with replacing(path) as temporary:
        _save(figure, temporary, format="png", dpi=150, bbox_inches="tight", pad_inches=0.2)
    if missing := fonts.covering(_named_words(attention_map)[1])[1]:
        warnings.warn(
            f"No installed font can draw {' '.join(sorted(missing)[:10])}, so {path} shows boxes there. "
            "Write .html or .svg, which the browser draws.",
            DataWarning,
            stacklevel=2,
        )


def _named_words(attention_map: Attention) -> tuple[range, list[str]]:
    count = len(attention_map.words)
    places = range(0, count, math.ceil(count / _MOST_WORDS_ON_AN_AXIS))
    return places, [one_line(attention_map.words[place], _LONGEST_WORD).plain for place in places]


def _attention_figure(attention_map: Attention) -> Figure:
    places, words = _named_words(attention_map)
    side = min(12, max(3, 0.26 * len(places))) + 0.09 * max(map(len, words)) + 0.6
    figure = Figure(figsize=(side + 1, side), layout="compressed")
    figure.set_label(f"Self-attention in layer {attention_map.layer}")
    axes = figure.subplots()
    image = attention_axes(axes, attention_map)
    axes.set(ylabel="This word", xlabel="attends to this word")
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10])
    scale = figure.colorbar(image, ax=axes, shrink=0.6, aspect=25, ticks=ticks, format=PercentFormatter(1))
    scale.set_label("Share of the word's attention")
    scale.ax.spines[:].set_visible(False)
    return figure


def _svg(figure: Figure, **options: Any) -> str:
    target = io.StringIO()
    _save(figure, target, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]), **options)
    return showable(target.getvalue())


def _save(figure: Figure, target: Any, **options: Any) -> None:
    # matplotlib takes these two only as global settings. The fixed salt makes equal figures equal files.
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "clausewise"}
    with _SAVING, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(target, **options)
