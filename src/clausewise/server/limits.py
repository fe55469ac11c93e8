"""What the server accepts."""

from dataclasses import dataclass

from clausewise.core.messages import argument_name
from clausewise.core.settings import check_whole


@dataclass(frozen=True)
class Limits:
    """Beyond these, a request gets 413, 422, 503 and 422."""

    max_bytes: int = 1_000_000
    max_texts: int = 256
    max_queue: int = 256
    max_tokens: int = 100_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_whole(argument_name(name), value, 1)
