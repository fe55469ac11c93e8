"""`TextClassifier`: a `Predictor`, and the training that makes one, behind scikit-learn's verbs.

This file has its parameters. Each other file of the package has the methods for one job.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from clausewise.api import parameters
from clausewise.classifier.analysing import Analysing
from clausewise.classifier.deploying import Deploying
from clausewise.classifier.transforming import Transforming

if TYPE_CHECKING:
    from clausewise.backbones.settings.base import BackboneSettings
    from clausewise.training.hooks import Augmenter


class TextClassifier(Transforming, Analysing, Deploying):
    """A text classifier that shows which clause decided each prediction.

    Parameters
    ----------
    backbone : str, Path, Transformer, SANet, TextCNN or Static, default="auto"
        "auto", "sanet", "sanet-big", "sanet-poster", "sanet-poster-big", "textcnn", "static", or an encoder's hub name
        or folder. A name may carry settings, as in "sanet:blocks=2".
    augment : str, ATMix, Mixup, TMix, SSMix, TreeMix or a list of them, default="auto"
        "auto" (ATMIX for the rare classes of SANet and TextCNN; a contrastive loss for few-shot data), "none",
        "atmix", "mixup", "tmix", "ssmix" or "treemix". Several combine, as a list or as "atmix+mixup".
    class_weight : {"balanced", "none"} or mapping from label to weight, optional
        By default, only classes that are very small weigh more.
    random_state : int, Generator, RandomState or None, default=0
        The same data, settings and seed give the same model on the same machine.
    preset : {"fast", "balanced", "best"}, default="balanced"
        The encoder that "auto" stands for, and how long to train.
    target_accuracy : float, optional
        Abstain on as many texts as it takes for the rest to be this accurate. By default, abstain on about a tenth.
        It may be changed after training.
    epochs : int, optional
        The total number. By default it follows from the data's size.
    precision : {"auto", "fp32", "bf16"}, default="auto"
        "auto" trains in bfloat16 where the hardware has it, and predicts in fp32. The others hold for both,
        except that the usual backbones always predict in fp32 on a CPU, where `fast` is the faster way.
    verbose : bool, default=False
        Show progress and notes on standard error. Otherwise the messages go to the logger "clausewise".
    device : str, default="auto"
        Where `fit` trains and the model then stays: "cpu", "cuda" or "cuda:N". "auto" is a GPU if there is one.
    ignore : str or list of str, optional
        Boilerplate, such as a signature, to remove in training and from every text that the model reads later. Case
        and spacing do not count, and "{number}" stands for any digits.
    fast : bool, default=False
        Predict in 8 bits, and stop at an earlier layer where the model is sure, for at most half a point of accuracy
        on its held-out rows. A model that cannot do so warns, and does what it can. It may be changed after training.
    folds : int, default=3
        In how many parts `fit_transform` holds out the rows. Each costs one more training. `fit` does not use it.
    ordered : bool, optional
        Whether the labels are steps of a scale, such as stars. Their order is that of the numbers or, for names, that
        of `fit`'s `classes`. By default, numbers are ordered if the texts show that they are.
    sentiment : bool, default=False
        Train an opinion model. Its classes are topics, of which a text may have several or none, and `predict_rows`
        also gives `opinions`: each topic with its sentiment and its clause.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels in sorted order, which is that of `predict_proba`'s columns. If `fit` got an indicator matrix, they
        are in the order of its columns.
    features_ : list of str
        The columns that it reads beside the text.
    text_columns_ : list of str
        The columns that the training texts came from, if `fit` got a table, a named column or a `Dataset`'s texts.
    training_ : dict
        What each "auto" became, and the best epoch.
    history_ : list of dict
        One record an epoch.
    notes_ : list of str
        The choices made and the warnings given during training.
    mixes_ : list of dict
        Every text that an augmenter added. Like the notes that quote a text, it is neither saved nor pickled.

    Examples
    --------
    The examples of the methods below use this model, which needs no download.

    >>> from clausewise import TextClassifier
    >>> texts = [f"the {dish} was {word}" for dish in ("soup", "fish", "wine", "cake") for word in ("lovely", "awful")]
    >>> model = TextClassifier("textcnn").fit(texts, ["good", "bad"] * 4)
    >>> model.predict(["lovely"]).tolist()
    ['good']
    """

    def __init__(
        self,
        backbone: "str | Path | BackboneSettings" = "auto",
        augment: "str | Augmenter | list[str | Augmenter] | None" = "auto",
        class_weight: Any = None,
        random_state: int | None = 0,
        *,
        preset: str = "balanced",
        target_accuracy: float | None = None,
        epochs: int | None = None,
        precision: str = "auto",
        verbose: bool = False,
        device: str = "auto",
        ignore: str | Sequence[str] | None = None,
        fast: bool = False,
        folds: int = 3,
        ordered: bool | None = None,
        sentiment: bool = False,
    ) -> None:
        self.backbone = backbone
        self.augment = augment
        self.class_weight = class_weight
        self.random_state = random_state
        self.preset = preset
        self.target_accuracy = target_accuracy
        self.epochs = epochs
        self.precision = precision
        self.verbose = verbose
        self.device = device
        self.ignore = ignore
        self.fast = fast
        self.folds = folds
        self.ordered = ordered
        self.sentiment = sentiment

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn. Naming a setting turns a name such as "atmix" into its object.

        Examples
        --------
        >>> TextClassifier(augment="atmix").set_params(augment__mixnum=3).augment.mixnum
        3
        """
        for name in {key.partition("__")[0] for key in params if "__" in key} & {"backbone", "augment"}:
            params[name] = parameters.as_object(name, params.get(name, getattr(self, name)))
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array, tags.classifier_tags.multi_label = False, True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A trained model is pickled as it is saved: without its mixes, private notes or trees."""
        state = dict(super().__getstate__())
        if "predictor_" in state:
            notes, augment = self.predictor_.record.public_notes, parameters.without_texts(self.augment)
            state |= {"mixes_": [], "notes_": notes, "augment": augment}
        return state

    def __sklearn_clone__(self) -> Self:
        """The clone of a trained model has no trees either. An untrained one keeps them, since it has to train."""
        twin = super().__sklearn_clone__()
        if hasattr(self, "predictor_"):
            twin.augment = parameters.without_texts(twin.augment)
        return twin
