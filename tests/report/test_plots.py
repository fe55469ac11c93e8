from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from clausewise import InputError
from clausewise.api.attention import AttentionMap
from clausewise.core.errors import DataWarning
from clausewise.report import fonts
from clausewise.report.plots import attention_axes, inline_svg, save_attention
from clausewise.report.trust_plots import calibration_figure, coverage_figure


def heat(words):
    return AttentionMap(words, np.tri(len(words)) / np.arange(1, len(words) + 1)[:, None], 1)


def texts_of(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter() if node.tag.endswith("text")]


def test_the_matrix_is_drawn_with_its_words():
    axes, found = Figure().subplots(), heat(["a", "$b$", "c"])
    image = attention_axes(axes, found)
    assert np.array_equal(image.get_array(), found.matrix)
    for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
        assert [label.get_text() for label in labels] == found.words


def test_a_long_text_names_fewer_words_at_their_own_places():
    axes = Figure().subplots()
    attention_axes(axes, heat([str(place) for place in range(250)]))
    assert len(axes.get_yticks()) <= 100
    assert [label.get_text() for label in axes.get_yticklabels()] == [str(place) for place in axes.get_yticks()]


def test_an_svg_file_is_valid_and_holds_the_words_as_text(tmp_path):
    before = dict(matplotlib.rcParams.copy().items())
    save_attention(heat(["$\\bad{$", "电", "<&>", "\x1b\ud83d"]), tmp_path / "map.svg")
    drawn = texts_of((tmp_path / "map.svg").read_text(encoding="utf-8"))
    assert {"$\\bad{$", "电", "<&>", "\ufffd\ufffd"} <= set(drawn)
    assert dict(matplotlib.rcParams.copy().items()) == before


def test_a_png_warns_of_a_character_that_no_font_has(tmp_path):
    with pytest.warns(DataWarning, match="No installed font"):
        save_attention(heat(["$\\bad{$", "\U00031340"]), tmp_path / "map.PNG")
    assert (tmp_path / "map.PNG").read_bytes().startswith(b"\x89PNG")


def test_a_font_is_found_for_what_the_default_lacks():
    assert fonts.covering(["plain", "Ελλάδα"]) == (["DejaVu Sans"], set())
    families, missing = fonts.covering(["⌖"])  # In STIX, which comes with matplotlib.
    assert (len(families), missing) == (2, set())


def test_another_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.html, \.svg, \.png"):
        save_attention(heat(["a"]), tmp_path / "map.pdf")


def test_inline_svg_follows_the_theme_and_keeps_labels_as_text():
    def draw():
        figure = Figure()
        axes = figure.subplots()
        axes.barh(["$a$", "<b>"], [1, 2], label="from $1 to $2")
        axes.legend()
        return inline_svg(figure)

    svg = draw()
    assert svg.startswith("<svg") and svg == draw()
    assert {"$a$", "<b>", "from $1 to $2"} <= set(texts_of(svg))
    assert "currentColor" in svg
    assert not any(part in svg for part in ("#000000", "#ffffff", "http", "<b>"))


def test_calibration_has_one_point_for_each_bin_with_rows():
    figure = calibration_figure(np.array([0.52, 0.58, 0.95, 1.0]), np.array([True, False, True, True]))
    assert np.allclose(figure.axes[0].collections[0].get_offsets(), [[0.55, 0.5], [0.975, 1.0]])


def test_the_coverage_plot_answers_the_least_doubtful_rows_first():
    (axes,) = coverage_figure(np.array([2.0, -3.0, -1.0, -2.0]), np.array([False, True, False, True])).axes
    np.testing.assert_allclose(axes.lines[0].get_xydata(), [[0.25, 1], [0.5, 1], [0.75, 2 / 3], [1, 0.5]])
    np.testing.assert_allclose(axes.collections[0].get_offsets(), [[0.75, 2 / 3]])
