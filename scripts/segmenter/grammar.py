"""Drawing requests and opinions from the phrases in grammar.txt, remarks.txt and languages/."""

import re
from pathlib import Path

FOLDER = Path(__file__).parent
_OPTIONAL, _SLOT = re.compile(r"\[([^\]]*)\]"), re.compile(r"<([a-z ]+)>")


class Grammar:
    """`slots` has long lists of words for the open slots, so that the network cannot lean on a few words."""

    def __init__(self, rng, slots, files=("grammar.txt",)):
        self.rng = rng
        self.choices = dict(slots)
        listing = "".join((FOLDER / file).read_text(encoding="utf-8") for file in files).replace("\n  |", " |")
        for name, choices in re.findall(r"^([a-z ]+): (.*)", listing, re.MULTILINE):
            self.choices[name] = choices.split(" | ")

    def draw(self, name):
        phrase = self.rng.choice(self.choices[name])
        phrase = _OPTIONAL.sub(lambda match: self.rng.choice([match[1], ""]), phrase)
        return " ".join(_SLOT.sub(lambda match: self.draw(match[1]), phrase).split())
