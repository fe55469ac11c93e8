"""The English student, and what it learns from: annotated and taught texts, and drawn requests and opinions."""

import random
import re
from collections import Counter

import numpy as np
import torch

from clausewise.text.segmenter import lexicon
from clausewise.text.segmenter.english import DILATIONS, English, row_of
from clausewise.text.segmenter.network import shipped
from clausewise.text.segmenter.tokens import MARKS, WORD, tokenize
from scripts.segmenter import encoders
from scripts.segmenter.grammar import FOLDER, Grammar
from scripts.segmenter.passages import SENTENCE, documents, in_turn, joined, passage, roughened
from scripts.segmenter.remarks import Remark
from scripts.segmenter.sources import WORK, texts, wordnet_senses
from scripts.segmenter.student import Student, batches

EPOCHS, RATE, BATCH, WORD_DROPOUT = 6, 2e-3, 96, 0.04
CAUTION = 0.125
"""Taken off the log-odds of a unit, since a cut too many hurts more than a cut too few."""
_REQUEST_JOINTS = [" "] * 8 + [" and "] * 7 + [", ", ", ", ". ", ". ", ", and ", " and then ", " then ", " also "]
_REQUEST_JOINTS += [" and also ", ". also ", ", then ", " plus ", "; ", " but ", " oh and ", " after that "]
_STATEMENT_JOINTS = [
    " ",
    " ",
    " ",
    ", ",
    ", ",
    ", ",
    " and ",
    " and ",
    ", and ",
    " but ",
    ", but ",
    " - ",
    "... ",
    " ☺ ",
]
_STATEMENT_JOINTS += [" though ", " although ", " however ", " yet ", " so ", ". "]
_COMPOUND = re.compile(r"[.?!,;] *\w|\b(?:and|but|so|however)\b", re.IGNORECASE)
_ADJECTIVES = ["judgement", "judgement", "any adjective"]


class Corpus:
    """Everything that the English student reads. Each call of `epoch` joins and roughens it afresh."""

    def __init__(self, taught, known):
        self.rng = rng = random.Random(0)
        self.known = known
        endings = {entry: row for entry, row in known.vocabulary.items() if not entry.isalpha()}
        self.as_unknown = torch.tensor([row_of(entry, endings) for entry in known.vocabulary])
        self.documents = documents()
        taught = [
            (source, found._replace(labels=[SENTENCE, *(label[:2] for label in found.labels[1:])]))
            for source, found in taught
        ]
        self.taught = [found for _, found in taught]
        self.reviews = [found for source, found in taught if source == "reviews"]
        self.short = [found for source, found in taught if source == "chat" and len(found.words) < 15]
        # A row with one sentence and no conjunction is one request, whatever linguists would cut in it.
        banking = [text.strip() for text in texts("banking77") + texts("nlupp-banking")]
        self.requests = [passage(text) for text in banking if not _COMPOUND.search(text) and len(text.split()) > 2]
        prose = " ".join(texts("dbpedia14") + texts("goemotions"))
        nouns = Counter(re.findall(r"\b(?:the|a|my) ([a-z]{3,})(?=[.,]| of | is )", prose))
        names = Counter(name.lower() for name in re.findall(r"(?<=[a-z] )[A-Z][a-z]{3,}", prose))
        lower = Counter(re.findall(r"\b[a-z]+", prose))
        senses = wordnet_senses()
        slots = {
            "word": [word for word, count in nouns.items() if count > 1],
            "rare": [name for name, count in names.items() if count > 1 and not lower[name]],
            "any": [word for word, count in lower.items() if count > 8 and len(word) > 3],
        }
        for slot, part in [("any verb", "verb"), ("any adjective", "adj")]:
            slots[slot] = [
                word
                for word, count in senses[part].items()
                if lower[word] > 1 and len(word) > 3 and count > max(3, senses["noun"].get(word, 0) / 2)
            ]
        self.grammar = Grammar(rng, slots)
        self.notes = Grammar(rng, {}, ("remarks.txt", "languages/english.txt"))
        self.phrases = [
            found
            for source, found in taught
            if source == "phrases" and max(label[0] for label in found.labels[1:]) < 0.2
        ]

    def epoch(self, number):
        rng = self.rng
        rng.seed(number)
        found = [
            *in_turn(self.documents, rng),
            *in_turn(self.documents, rng),
            *(roughened(part, rng) for part in in_turn(self.documents, rng)),
        ]
        found += [roughened(part, rng) if rng.random() < 0.35 else part for part in self.taught]
        found += [self._message() for _ in range(9_000)]
        found += [self._statements() for _ in range(4_000)]
        found += [self._remark() for _ in range(1_500)]
        return batches(found, BATCH, rng)

    def read(self, batch):
        tokens = tokenize([passage.text for passage in batch])
        rows = torch.from_numpy(self.known.rows(tokens))
        # Rows are in order of frequency, and a rare word is more like an unknown one.
        dropped = torch.rand(len(rows)) < WORD_DROPOUT * torch.where(rows > 3000, 5, torch.where(rows > 500, 1, 0.2))
        truth = torch.from_numpy(np.array([label for passage in batch for label in passage.labels], np.float32))
        return tokens, torch.where(dropped, self.as_unknown[rows], rows), truth

    def _request(self):
        kind = self.rng.random()
        if kind < 0.22:
            return self.rng.choice(self.requests if kind < 0.14 else self.phrases)
        words = self.grammar.draw("request").split()
        if kind > 0.85 and len(words) > 3:  # People leave words out, and put others in.
            at = self.rng.randrange(1, len(words))
            words[at : at + 1] = self.rng.choice(
                [[], [self.grammar.draw("any")], [self.grammar.draw("any"), words[at]]]
            )
        return passage(" ".join(words))

    def _message(self):
        """One to three requests."""
        rng = self.rng
        found = self._request()
        for _ in range(rng.choice([0, 1, 1, 2])):
            found = joined(found, self._request(), rng.choice(_REQUEST_JOINTS))
        if rng.random() < 0.15:
            return found._replace(words=[found.words[0].capitalize(), *found.words[1:]])
        return roughened(found, rng) if rng.random() < 0.65 else found

    def _statement(self):
        pool = self.rng.choice([None, None, self.reviews, self.short])
        return self.rng.choice(pool) if pool else passage(self.grammar.draw("opinion"))

    def _statements(self):
        """Two or three remarks or opinions that run on."""
        rng = self.rng
        found = self._statement()
        for _ in range(rng.choice([1, 1, 2])):
            found = joined(found, self._statement(), rng.choice(_STATEMENT_JOINTS))
        found = found._replace(words=[found.words[0].capitalize(), *found.words[1:]])
        return roughened(found, rng) if rng.random() < 0.6 else found

    def _remark(self):
        """Opinions without a verb, which come apart, or lists of words, which do not."""
        rng = self.rng
        self.notes.choices["aspect"] = [self.grammar.draw("aspect") for _ in range(6)]
        self.notes.choices["judgement"] = [self.grammar.draw(rng.choice(_ADJECTIVES)) for _ in range(8)]
        text = self.notes.draw(rng.choice(["notes", "notes", "thing", "claim"])).replace("_", "").replace(" ,", ",")
        remark = Remark.marked(" ".join(text.capitalize().split()).replace(" ¦ ", " ¦"))
        found = passage(remark.text, dict.fromkeys(remark.chances.nonzero()[0].tolist(), SENTENCE))
        return roughened(found, rng) if rng.random() < 0.3 else found


def train(taught, epochs=EPOCHS):
    """The weights as arrays. Training starts from learned-1, and keeps its words."""
    start = shipped(English, "learned-1")
    entries = list(start.vocabulary)
    pieces = encoders.vocabulary().pieces.encode([f"▁{entry}" for entry in entries])
    table = encoders.piece_vectors()
    pretrained = torch.stack([(table[ids[0]] + table[ids[-1]]) / 2 for ids in pieces])
    torch.manual_seed(0)
    own = torch.arange(len(entries))
    student = Student(pretrained, own, word_width=64, width=96, marks=MARKS, dilations=DILATIONS, scores=2, step=2)
    student.start_from(start.network)
    student.fit(Corpus(taught, start), epochs, RATE, WORK / "english.pt")
    student.head.bias.data[0] -= CAUTION
    vocabulary = np.frombuffer(" ".join(entries).encode(), np.uint8)
    return {"vocabulary": vocabulary, "foreign": evidence(start), **student.quantized()}


def evidence(start):
    """How far each word speaks for another language.

    Only its small words speak strongly for English, since "service", "super" and "hotel" are at home in many languages.
    """
    others = [path for path in (FOLDER / "languages").iterdir() if path.stem != "english"]
    phrases = re.sub(r"<[a-z ]+>|(?m:^[a-z ]+:)", " ", " ".join(path.read_text(encoding="utf-8") for path in others))
    abroad = set(WORD.findall(phrases.lower()))
    found = start.foreign.copy()
    for word, row in start.vocabulary.items():
        if found[row] < 0 and word not in lexicon.OF_SENTENCES | lexicon.NEGATIONS:
            found[row] = 0 if word in abroad else max(found[row], -3)
    return found
