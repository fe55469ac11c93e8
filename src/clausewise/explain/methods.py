"""The table of explanation methods, and what each needs of a model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError
from clausewise.core.settings import check_choice
from clausewise.explain import alone, attention, cam, combined, gradients, occlusion, shapley
from clausewise.explain.subject import Subject
from clausewise.explain.variants import LogitCache
from clausewise.model.encoder import Encoder

DEFAULT = "combined"
_WITHOUT = {
    "gradients": "needs gradients, which an exported model does not have. Use the saved model, or another method.",
    "max_pool": "credits the words that win a max-pool, and {title} has none. Use it with sanet or textcnn, or choose "
    "another method.",
}


class Baseline(NamedTuple):
    """What a method's scores are measured from: its name in a sentence, and its logits for each subject.

    It may have another name where the scores are about a rating.
    """

    name: str
    logits: Callable[[LogitCache, Sequence[Subject]], Sequence[Floats] | Floats]
    name_on_scale: str = ""


_EMPTY = Baseline("an empty text", lambda cache, subjects: [cache.empty] * len(subjects))
_NOTHING = Baseline(_EMPTY.name, lambda cache, subjects: [*map(cache.nothing, subjects)], "an average text")
_UNKNOWN = Baseline("a text of unknown words", gradients.start_logits)


@dataclass(frozen=True)
class Explainer:
    """An explanation method."""

    name: str
    score: Callable[[LogitCache, Sequence[Subject]], list[Floats]]
    """Gives one score for each part of each subject."""
    passes: int = 2
    """Roughly how often it reads a text. Slow methods take fewer texts at a time, so that progress keeps moving."""
    additive: bool = False
    """Whether its scores are shares of a sum."""
    signed: bool = True
    """Whether a negative score speaks against the class."""
    needs: tuple[str, ...] = ()
    """Among an encoder's `abilities`."""
    reads: Callable[[LogitCache, Subject], Iterable[int]] | None = None
    """The length of each chunk that `score` would read, for `cost`. Without it, `passes` times the text is assumed."""
    baseline: Baseline = _NOTHING
    in_probability: bool = False
    """Whether its scores are changes of a probability, and not of log-odds."""


EXPLAINERS = {
    explainer.name: explainer
    for explainer in (
        Explainer("combined", combined.score, passes=3, reads=combined.reads),
        Explainer("attention", attention.score, additive=True, signed=False, reads=attention.reads),
        Explainer("shapley", shapley.score, passes=16, additive=True, reads=shapley.reads, in_probability=True),
        Explainer("occlusion", occlusion.score, passes=8, reads=occlusion.reads),
        Explainer("alone", alone.score, reads=alone.reads),
        Explainer(
            "gradients",
            gradients.score,
            passes=32,
            additive=True,
            needs=("gradients",),
            reads=gradients.reads,
            baseline=_UNKNOWN,
        ),
        Explainer("cam", cam.score, additive=True, needs=("gradients", "max_pool"), reads=cam.reads, baseline=_EMPTY),
    )
}


def choose_explainer(encoder: Encoder, method: str) -> Explainer:
    """The method of this name, refused if the encoder cannot serve it."""
    check_choice("method", method, ["auto", *EXPLAINERS])
    explainer = EXPLAINERS[DEFAULT if method == "auto" else method]
    for ability in explainer.needs:
        if ability not in encoder.abilities:
            reason = _WITHOUT.get(ability, f"needs {ability}, which {{title}} lacks.")
            raise InputError(f"The method {method} {reason.format(title=encoder.title)}")
    return explainer
