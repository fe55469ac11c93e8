"""The backbone's self-attention between the words of one text."""

from pathlib import Path

from clausewise.core.arrays import Floats
from clausewise.core.result import Part, Result, Sentence, Table
from clausewise.core.values import as_texts
from clausewise.explain.self_attention import choose_layer, word_matrix
from clausewise.model.predictor import Predictor

_PLACES = ["First", "Second", "Third"]
_LONGEST_WORD = 24


class AttentionMap(Result):
    """`matrix[i, j]` is the attention that `words[i]` pays to `words[j]` in `layer`, counted from 1."""

    words: list[str]
    matrix: Floats
    layer: int

    def save(self, path: str | Path) -> None:
        """Draw the heat map in an .html, .svg or .png file."""
        from clausewise.report.plots import save_attention

        save_attention(self, path)

    def _repr_html_(self) -> str:
        from clausewise.report.plots import attention_svg

        return f'<div style="max-width: 40em">{attention_svg(self)}</div>'

    def strongest_links(self) -> list[tuple[str, list[tuple[str, float]]]]:
        """Each word, with the three words that get most of its attention and their shares."""
        return [
            (word, [(self.words[place], float(row[place])) for place in (-row).argsort(kind="stable")[: len(_PLACES)]])
            for word, row in zip(self.words, self.matrix, strict=True)
        ]

    def to_json(self) -> dict[str, object]:
        return {"layer": self.layer, "words": self.words, "matrix": self.matrix.tolist()}

    def parts(self) -> list[Part]:
        heads, title = ["Word", *_PLACES[: len(self.words)]], f"Where each word looks most, in layer {self.layer}"
        table = Table(heads, [], title, align="l" * len(heads))
        for word, links in self.strongest_links():
            table.rows.append([word[:_LONGEST_WORD], *(f"{share:>4.0%} {to[:_LONGEST_WORD]}" for to, share in links)])
        return [table, Sentence("For the heat map, add -o attention.html (or .svg, .png).", "aside")]


def attention(model: Predictor, text: str, layer: int | None = None) -> AttentionMap:
    """In one layer, counted from 1. By default, the last."""
    (text,), layer = as_texts([text]), choose_layer(model, layer)
    return AttentionMap(*word_matrix(model, text, layer), layer)
