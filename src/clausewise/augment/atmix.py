"""ATMIX (Jiang et al., IJCAI 2023): attentive, targeted clause mixing. `clause_mixer` runs these settings."""

from dataclasses import dataclass

from clausewise.augment.clause_mixer import ClauseMixer
from clausewise.augment.synonyms.wordnet import WordNet
from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.task import Task
from clausewise.training.hooks import Augmentation, Augmenter, Situation, TrainingData
from clausewise.training.recipe import IMBALANCE


@dataclass(kw_only=True)
class ATMix(Augmenter):
    """Attentive, targeted clause mixing. It needs two epochs, since the first finds the targets.

    Parameters
    ----------
    mixnum : int, default=2
        The mixes kept for each target.
    synnum : int, default=0
        The words of each mix that get a WordNet synonym.
    targets : {"misclassified", "correct", "all", "rare"}, default="misclassified"
        Which training rows are mixed. "rare" is all rows of the classes with at most an eighth of the largest's.
        Of ordered labels, "misclassified" takes the half of the mistakes that are furthest off.
    selection : {"weights", "ascent", "random"}, default="weights"
        How candidates are ranked: by the paper's Eq. 14, by its Eq. 13, or not at all.
    shortlist : int or None, default=8
        The candidates of each target that are encoded and ranked exactly; None for all of them.
    donors : int, default=200
        The donors that each target draws.
    max_targets : int, optional
        At most this many targets an epoch, drawn at random.
    unit : {"clause", "punctuation"}, default="clause"
        What is swapped: the segmenter's clauses, or the paper's pieces between punctuation marks.
    max_uses : int or None, default=1
        The mixes of an epoch that one donor may enter; more only where donors would run out. None for no cap.
    attention : {"vectors", "logits"}, default="vectors"
        What clause attention compares with the text's: a clause's vector, as in the paper's Eq. 1, or its logits,
        which do not favour long clauses.
    balance : bool, default=True
        A target's mixes count as one row together, and are weighted so that the classes keep their shares. False
        counts each mix as a whole row, as the paper does, and as `targets="rare"` always does.

    Examples
    --------
    >>> from clausewise import TextClassifier, ATMix
    >>> texts, labels = ["we ate, it was good", "we ate, it was bad"] * 4, ["yes", "no"] * 4
    >>> model = TextClassifier("sanet", ATMix(mixnum=3), epochs=2).fit(texts, labels)
    >>> model.training_["augment"]["kind"]
    'atmix'
    """

    key = "atmix"
    adds_steps = True

    mixnum: int = 2
    synnum: int = 0
    targets: str = "misclassified"
    selection: str = "weights"
    shortlist: int | None = 8
    donors: int = 200
    max_targets: int | None = None
    unit: str = "clause"
    max_uses: int | None = 1
    attention: str = "vectors"
    balance: bool = True

    def validate(self) -> None:
        self.check_whole("mixnum", 1)
        self.check_whole("synnum", 0)
        self.check_choice("targets", ("misclassified", "correct", "all", "rare"))
        self.check_choice("selection", ("weights", "ascent", "random"))
        self.check_whole("shortlist", 1, optional=True)
        self.check_whole("donors", 1)
        self.check_whole("max_targets", 1, optional=True)
        self.check_choice("unit", ("clause", "punctuation"))
        self.check_whole("max_uses", 1, optional=True)
        self.check_choice("attention", ("vectors", "logits"))
        self.check_choice("balance", (True, False))

    @property
    def shifts_classes(self) -> bool:
        return self.targets == "rare"

    @staticmethod
    def suits(task: Task) -> bool:
        """A donor has its target's class, so each row must have exactly one."""
        return not task.multi_label

    def resolve(self, situation: Situation) -> Augmenter:
        if not self.suits(situation.task):
            raise InputError(
                f"ATMIX needs one label a row, and these rows have several. Use {argument('augment', 'auto')}, or "
                "mixup, tmix, ssmix or treemix."
            )
        if self.targets == "rare" and not situation.small_classes:
            situation.reporter.note(f"No class has {IMBALANCE} times the rows of another, so ATMIX has none to mix.")
            return Augmenter()
        return self

    def plain_epochs(self, total: int) -> int:
        if total < 2:
            raise InputError(
                f"ATMIX needs two epochs: the first finds the rows to mix. Use {argument('epochs', 2)} or more, or "
                f"{argument('augment', 'none')}."
            )
        return 1

    def check_machine(self) -> None:
        if self.synnum:
            WordNet.load()

    def start(self, data: TrainingData) -> Augmentation:
        return ClauseMixer(data, self)
