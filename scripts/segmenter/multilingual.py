"""The multilingual student, and what it learns from: taught paragraphs, drawn remarks, and English with other words."""

import random
from collections import Counter

import numpy as np
import torch

from clausewise.text.segmenter.any_script import ALL_MARKS
from clausewise.text.segmenter.multilingual import DILATIONS
from scripts.segmenter import encoders
from scripts.segmenter.edited import partly_labelled
from scripts.segmenter.final_cuts import final_cuts
from scripts.segmenter.passages import documents, in_turn
from scripts.segmenter.remarks import Remark, Remarks
from scripts.segmenter.sources import WORK, foreign_texts, manuals
from scripts.segmenter.student import Student, batches

EPOCHS, RATE, BATCH = 10, 3e-3, 64
FIRST_EDITED, FIRST_TAUGHT = 4, 6
"""The epochs from which the manuals are read: as `edited` labels them, and as the teacher does."""
COMMON, NEIGHBOURS = 14_000, 24
"""So many pieces have a vector of their own, and are at times swapped for one of so many pieces that are like them."""


class Corpus:
    """Each call of `epoch` draws and roughens afresh."""

    def __init__(self, english, foreign, vectors):
        self.rng, self.vocabulary = random.Random(0), encoders.vocabulary()
        self.remarks, self.documents = Remarks(self.rng), documents()
        self.english = final_cuts([found for source, found in english if source != "phrases"])
        self.foreign, self.manuals = foreign, manuals()
        texts = [remark.text for batch in self.epoch(0) for remark in batch] + [text for _, text in foreign_texts()]
        counts = Counter(self.vocabulary.rows(self.vocabulary.tokenize(texts)).flatten().tolist())
        common = torch.tensor([piece for piece, _ in counts.most_common(COMMON)])
        self.own = torch.zeros(len(vectors), dtype=torch.long)
        self.own[common] = torch.arange(1, len(common) + 1)
        self.neighbours = self._neighbours(vectors, common)

    def epoch(self, number):
        rng = self.rng
        rng.seed(number)
        is_late = number >= FIRST_EDITED
        found = final_cuts(list(in_turn(self.documents, rng))) + rng.sample(self.english, 2500 if is_late else 6000)
        if number >= FIRST_TAUGHT:
            found += [Remark.of(taught, [label[2] for label in taught.labels]) for _, taught in self.foreign()]
        found = [remark.roughened(rng) if rng.random() < 0.2 else remark for remark in found]
        if is_late:
            found += self._edited(1 if number >= FIRST_TAUGHT else 2)
        drawn = (self.remarks.draw() for _ in range(7000 if is_late else 14_000))
        found += [remark.roughened(rng) if rng.random() < 0.3 else remark for remark in drawn]
        found += [rng.choice(found).then(self.remarks.draw(), "\n") for _ in range(500)]  # Languages are mixed.
        return batches(found, BATCH, rng)

    def _edited(self, times):
        """A fresh sample of the manuals. Chinese counts most, as its words have no spaces to tell them apart."""
        sizes = {"zh": 1300, "de": 800, "es": 400, "fr": 400, "ja": 300, "ru": 300}
        texts = [
            text
            for language, paragraphs in self.manuals.items()
            for text in self.rng.choices(paragraphs, k=min(len(paragraphs), times * sizes.get(language, 70)))
        ]
        grammars = self.remarks.grammars.values()
        joining = {word for grammar in grammars for kind in ("and", "but", "link") for word in grammar.choices[kind]}
        return partly_labelled(texts, joining)

    def read(self, batch):
        tokens = self.vocabulary.tokenize([remark.text for remark in batch])
        truth = np.concatenate([np.append(remark.chances, np.float32(0)) for remark in batch])[tokens.starts]
        rows = torch.from_numpy(self.vocabulary.rows(tokens))
        # A piece's neighbours are mostly its translations, so this shows the network words of every language.
        shares = torch.tensor(self.rng.choices([0, 0.1, 0.4], k=len(batch))).repeat_interleave(
            torch.from_numpy(np.diff(tokens.firsts))
        )
        own = self.own[rows]
        ranks = (NEIGHBOURS * torch.rand(len(rows), 1) ** 2).long()
        swapped = (torch.rand(len(rows)) < shares)[:, None] & (own > 0)
        return tokens, torch.where(swapped, self.neighbours[own - 1, ranks], rows), torch.from_numpy(truth)[:, None]

    def _neighbours(self, vectors, common):
        """For each common piece, the nearest pieces that start a word if it does."""
        path = WORK / "neighbours.pt"
        if not path.exists():
            names = self.vocabulary.pieces.id_to_piece(list(range(len(vectors))))
            kinds = torch.tensor([name.startswith("▁") for name in names])
            usable = torch.tensor([name.lstrip("▁").isalpha() for name in names])
            unit = torch.nn.functional.normalize(
                vectors.float() * torch.tensor([1.0, 0.7]).repeat_interleave(encoders.WIDTH)
            ).bfloat16()
            found = common[:, None].repeat(1, NEIGHBOURS)
            for kind in (True, False):
                others = torch.nonzero(usable & (kinds == kind))[:, 0]
                table = unit[others].T
                for places in torch.nonzero(usable[common] & (kinds[common] == kind))[:, 0].split(256):
                    found[places] = others[(unit[common[places]] @ table).topk(NEIGHBOURS + 1).indices[:, 1:]]
            torch.save(found, path)
        return torch.load(path)


def train(english, foreign, epochs=EPOCHS):
    """The weights as arrays, from the passages that the teacher has labelled. `foreign()` gives the foreign ones."""
    vectors = encoders.piece_vectors()
    corpus = Corpus(english, foreign, vectors)
    torch.manual_seed(0)
    student = Student(
        vectors, corpus.own, word_width=40, width=112, marks=ALL_MARKS, dilations=DILATIONS, scores=1, step=12
    )
    student.fit(corpus, epochs, RATE, WORK / "multilingual.pt")
    return {"vocabulary": np.frombuffer(encoders.piece_model(), np.uint8), **student.quantized()}
