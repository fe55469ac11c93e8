"""The kinds of question, by the names under which a saved model lists them."""

from clausewise.task.choice import Choice
from clausewise.task.ordered import Ordered
from clausewise.task.question import Question
from clausewise.task.yes_or_no import YesOrNo

KINDS: dict[str, type[Question]] = {kind.kind: kind for kind in (Choice, YesOrNo, Ordered)}
