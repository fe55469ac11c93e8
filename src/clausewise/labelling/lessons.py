"""The steps of the learner's thread: fit, suggest, explain, audit, read on."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from clausewise.analysis.suggest import choose
from clausewise.core.progress import Reporter
from clausewise.explain.run import explain
from clausewise.labelling import vectors
from clausewise.labelling.cards import SHOWN_CHARACTERS
from clausewise.labelling.classes import Classes, Ids
from clausewise.labelling.encoder import open_start
from clausewise.labelling.estimate import Agreement
from clausewise.labelling.fitting import Fitter
from clausewise.labelling.knowledge import Knowledge
from clausewise.labelling.outlook import outlook
from clausewise.labelling.project import Project, Snapshot
from clausewise.labelling.suspects import find_suspects
from clausewise.model.predictor import Predictor
from clausewise.text import Span

_CANDIDATES, _LEAST_SURE, _SUGGESTED, _EXPLAINED_AHEAD = 4000, 400, 24, 2
_ENOUGH_BESIDE_A_JOB = 1000
_GROWTH = 1.5
"""While texts are being read, the head is fitted again whenever there are so many times more."""
_FEWEST_TO_AUDIT, _FIRST_AUDIT, _AUDIT_GROWTH = 20, 500, 3


class Lessons:
    """Other threads only read its public attributes, each of which is replaced whole."""

    def __init__(self, project: Project, folder: Path, device: str, start: Predictor | None) -> None:
        self._project = project
        with project.lock:
            order = vectors.reading_order(project)
        self._start = start or open_start(project.settings, [project.texts[row] for row in order], device, Reporter())
        self.vectors = vectors.Vectors(project, self._start.encoder, order, folder / vectors.FILE)
        self._fitter = Fitter(project, self._start, self.vectors)
        self.knowledge: Knowledge | None = None
        self.suspects: dict[int, Ids] = {}
        self.agreement: Agreement | None = None
        self.version, self.audit_is_pending = -1, True
        self._rng = np.random.default_rng(int(project.settings["digest"], 16))
        self._read_at_fit = 0
        self._audited: tuple[Classes | None, int] = None, 0

    def step(self, sparing: bool) -> bool:
        """One turn of each kind of work that is due, and whether more is. If `sparing`, it reads only what it needs."""
        if unread := self.vectors.count < min(len(self.vectors.order), _ENOUGH_BESIDE_A_JOB if sparing else np.inf):
            self.vectors.read_more()
        now, read = self._project.snapshot(), self.vectors.count
        grown = read >= _GROWTH * self._read_at_fit or read == len(self.vectors.order)
        if now.version != self.version or (grown and read > self._read_at_fit):
            with threadpool_limits(1, "blas"):  # Its threads would spin on the core that answers the page.
                self.knowledge, self._read_at_fit = self._learn(now), read
            self.version = now.version
        self._audit(now)
        return unread

    def _learn(self, now: Snapshot) -> Knowledge | None:
        rows = self._fitter.labelled_rows(now)
        if (fit := self._fitter.fit(now, rows)) is None:
            return None
        known = Knowledge(now.classes, fit.model, self.vectors, len(rows), self._suggest(fit.probe, now))
        guesses = [(row, known.guess(row) or ()) for row in known.suggested[:_EXPLAINED_AHEAD]]
        return replace(
            known, evidence={key: deciding_clause(fit.model, self._project.texts[key[0]], key[1]) for key in guesses}
        )

    def _suggest(self, model: Predictor, now: Snapshot) -> list[int]:
        rows = np.flatnonzero(now.open & self.vectors.known & ~self._project.reserved)
        if not len(rows):
            return []
        rows = self._rng.permutation(rows)[:_CANDIDATES]
        # With so few clusters, the most central texts of all would be easy ones.
        leads = model.task.lead(model.task.link(model.head.scores(self.vectors[rows])))
        rows = rows[np.argsort(leads, kind="stable")[:_LEAST_SURE]]
        return rows[choose(model, self.vectors[rows], _SUGGESTED, self._rng)].tolist()

    def _audit(self, now: Snapshot) -> None:
        """Of the file's labels as it gave them, or corrections would flatter them; as far as texts have been read."""
        now = replace(now, labels=self._project.given)
        given = np.array([row for row in now.labels if now.label_of(row) is not None], dtype=np.int64)
        rows, (classes, before) = given[self.vectors.known[given]], self._audited
        if classes is None or not classes.same_choices(now.classes):
            self.suspects, self.agreement, before = {}, None, 0
        complete = len(rows) == len(given)
        due = len(rows) > before if complete else len(rows) >= max(_FIRST_AUDIT, _AUDIT_GROWTH * before)
        if due and len(rows) >= _FEWEST_TO_AUDIT and len(now.classes.live) > 1:
            self.suspects, self.agreement = find_suspects(self._project, now, rows, self.vectors[rows])
            self._audited = now.classes, len(rows)
        self.audit_is_pending = not complete and len(given) >= _FEWEST_TO_AUDIT

    def outlook(self) -> dict[str, Any] | None:
        """Shares, and whether labels still help."""
        return outlook(self._project, self._fitter, self.knowledge)

    def evidence(self, row: int, guess: Ids) -> Span | None:
        """The deciding clause under the newest head."""
        known = self.knowledge
        if known is None or not set(guess) <= set(known.model.task.classes):
            return None
        return deciding_clause(known.model, self._project.texts[row], guess)


def deciding_clause(model: Predictor, text: str, guess: Ids) -> Span | None:
    """The clause that speaks most for the guess, or for the first of its classes."""
    if not guess:
        return None
    (found,) = explain(model, [text[:SHOWN_CHARACTERS]], label=guess[0])
    top = max(found.spans, key=lambda span: span.score, default=None)
    return top and (top.start, top.end)
