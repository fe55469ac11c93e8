"""What `export` tells: where the folder is, and how closely it answers as its source does."""

from typing import Any

from clausewise.core.messages import counted
from clausewise.core.result import Part, Result, Sentence, fields_as_json
from clausewise.model.record import ExportCheck


class ExportResult(Result):
    """Its JSON is that of the check, which the folder keeps too."""

    path: str
    check: ExportCheck
    expected_loss: float
    """Of accuracy, going by the model's own probabilities."""
    bundled: bool
    """Whether the check read the package's own texts, since the user gave none."""

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self.check)

    def parts(self) -> list[Part]:
        check, rows = self.check, counted(self.check.rows, "bundled text" if self.bundled else "row")
        sentences = [
            f"Wrote {self.path}. On {rows}, the export agrees with {check.agreement:.1%} of the model's predictions, "
            f"and probabilities differ by at most {check.largest_difference:.2g}."
        ]
        if check.accuracy is not None:
            sentences.append(f"Its accuracy is {check.accuracy:.1%}, against the model's {check.source_accuracy:.1%}.")
        if check.format == "onnx-int8":
            cost = f"On such texts, 8 bits are expected to cost {100 * self.expected_loss:.1f} points of accuracy."
            sentences.append("What 8 bits cost on your own texts was not checked." if self.bundled else cost)
            sentences.append(f"Running texts in a batch changes a probability by at most {check.batch_drift:.2g}.")
        return [Sentence("\n".join(sentences))]
