"""What `--preset` stands for: the encoder behind `auto`, and how long to train."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """`length` multiplies the number of training steps."""

    english: str = "intfloat/e5-small-v2"
    multilingual: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    frozen_layers: int | None = None
    length: float = 1.0


PRESETS = {
    "fast": Preset(frozen_layers=9, length=0.5),
    "balanced": Preset(),
    "best": Preset("intfloat/e5-base-v2", "FacebookAI/xlm-roberta-base"),
}
