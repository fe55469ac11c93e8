"""What the settings of all backbones share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from clausewise.core.progress import Reporter
from clausewise.core.settings import Settings
from clausewise.model.tokens import ChunkTokenizer

if TYPE_CHECKING:
    from clausewise.backbones.base import Backbone


@dataclass(kw_only=True)
class BackboneSettings(Settings):
    """What all backbones can set. A learning rate or batch size of None is chosen from the data."""

    pretrained: ClassVar[bool] = False
    """Whether the backbone is the same before training, whatever the training texts."""
    in_epochs: ClassVar[bool] = True
    """False for a backbone that is `Solvable`."""

    max_length: int | None = None
    dropout: float = 0.0
    learning_rate: float | None = None
    batch_size: int | None = None
    weight_decay: float = 0.01

    def validate(self) -> None:
        self.check_whole("max_length", 3, optional=True)
        self.check_number("dropout", 0, 0.9)
        self.check_number("learning_rate", 0, 1e6, optional=True, above=True)
        self.check_whole("batch_size", 1, optional=True)
        self.check_number("weight_decay", 0, 1)

    @property
    def has_source(self) -> bool:
        """Whether its vocabulary and first weights come from elsewhere, and not from the training texts."""
        return self.pretrained or not self.in_epochs

    def create(self, texts: Sequence[str], reporter: Reporter) -> "Backbone":
        """An untrained backbone for these texts, one for each row. It may draw from torch's generator."""
        raise NotImplementedError

    @classmethod
    def restore(cls, folder: Path, architecture: dict[str, Any], tokenizer: ChunkTokenizer) -> "Backbone":
        """The backbone of a saved model, from its `architecture()` and the files that its `store` wrote."""
        raise NotImplementedError
