"""What `export` tells: where the folder is, and how closely it answers as its source does."""

from typing import Any

from clausewise.core.messages import counted, listed
from clausewise.core.result import Part, Result, Sentence, fields_as_json
from clausewise.model.onnx import OFFSETS
from clausewise.model.record import ExportCheck


class ExportResult(Result):
    """Its JSON is that of the check, which the folder keeps too, with the columns of a model that has features."""

    path: str
    check: ExportCheck
    expected_loss: float
    """Of accuracy, going by the model's own probabilities."""
    bundled: bool
    """Whether the check read the package's own texts, since the user gave none."""
    text_columns: list[str]
    features: list[str]
    sentiment: bool
    ordered: bool

    def to_json(self) -> dict[str, Any]:
        needs = {"text_columns": self.text_columns, "features": self.features} if self.features else {}
        return fields_as_json(self.check) | needs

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
        if len(self.text_columns) > 1:
            sentences.append(f"Its text is the columns {listed(self.text_columns, limit=12)}, joined by line breaks.")
        if self.features:
            sentences.append(
                f"It also needs the columns {listed(self.features, limit=12)}. A program that runs the graph itself "
                f"gives them as the input {OFFSETS!r}, from `features` in clausewise.json and features.safetensors."
            )
        if self.ordered:
            sentences.append(
                "The expected rating is the sum of each probability times its class's entry in `values`, which is "
                "under `questions` in clausewise.json."
            )
        if self.sentiment:
            sentences.append(
                "clausewise opens it and gives the same opinions. The graph itself answers for one clause: a "
                "probability for each topic, then for negative, neutral and positive, and last that the clause takes "
                "its topic from the one before."
            )
        return [Sentence("\n".join(sentences))]
