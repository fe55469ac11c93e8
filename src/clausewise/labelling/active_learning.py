"""The steps of the learner's thread: fit, suggest, explain, audit, read on."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from clausewise.api.learning import open_encoder
from clausewise.api.learning_advice import choose_rows, deciding_clause, find_suspects
from clausewise.api.models import open_model
from clausewise.core.arrays import Numbers
from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.core.progress import Reporter
from clausewise.labelling.cards import SHOWN_CHARACTERS
from clausewise.labelling.classes import Classes, Ids
from clausewise.labelling.estimate import Accuracy, accuracy
from clausewise.labelling.fitting import MOST_ROWS, Fitter
from clausewise.labelling.folder import VECTORS, make_private
from clausewise.labelling.knowledge import Knowledge
from clausewise.labelling.outlook import Outlook, outlook
from clausewise.labelling.project import Project, Snapshot
from clausewise.labelling.proposals import Proposer
from clausewise.labelling.row_vectors import RowVectors, reading_order
from clausewise.labelling.store import ProjectSettings
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.text import Span

_CANDIDATES, _SUGGESTED, _EXPLAINED_AHEAD, _PROPOSED_AHEAD = 4000, 24, 2, 4
_ENOUGH_BESIDE_A_JOB, _ENOUGH_FOR_A_CHECK = 1000, 200
_GROWTH = 1.5
"""While texts are being read, the head is fitted again whenever there are so many times more."""
_FEWEST_TO_AUDIT, _FIRST_AUDIT, _AUDIT_GROWTH = 20, 500, 3


class ActiveLearning:
    """Other threads only read its public attributes, each of which is replaced whole."""

    def __init__(self, project: Project, folder: Path, device: str, start: Predictor | None) -> None:
        self._project = project
        with project.lock:
            order = reading_order(project)
        start = start or open_start(project.settings, [project.texts[row] for row in order], device)
        read = Vectors(start.encoder, store=folder / VECTORS)
        self.vectors, self.proposer = RowVectors(project, read, order), Proposer(project, start, read, order.tolist())
        make_private(folder)
        self._fitter = Fitter(project, replace(start, sentiment=None), self.vectors)
        self.knowledge: Knowledge | None = None
        self.suspects: dict[int, Ids] = {}
        self._earlier_suspects: dict[int, Ids] = {}
        """Those from before the classes changed, which the next audit may not find again."""
        self.agreement: Accuracy | None = None
        """How many of the file's labels were predicted by a head that was fitted without them."""
        self.version, self.audit_is_pending = -1, True
        self._rng = np.random.default_rng(int(project.settings.digest, 16))
        self._read_at_fit = 0
        self._audited: tuple[Classes | None, int] = None, 0

    def step(self, sparing: bool) -> bool:
        """One turn of each kind of work that is due, and whether more is. If `sparing`, it reads only what it needs."""
        if unread := self.vectors.count < min(len(self.vectors.order), _ENOUGH_BESIDE_A_JOB if sparing else np.inf):
            self.vectors.read_more()
        if self.vectors.count >= min(len(self.vectors.order), _ENOUGH_FOR_A_CHECK):
            for row in self._project.unguessed:
                self._guess_late(row)
        now, read = self._project.snapshot(), self.vectors.count
        grown = read >= _GROWTH * self._read_at_fit or read == len(self.vectors.order)
        if now.version != self.version or (grown and read > self._read_at_fit):
            with threadpool_limits(1, "blas"):  # Its threads would spin on the core that answers the page.
                self.knowledge, self._read_at_fit = self._learn(now), read
            self.version = now.version
        self._audit(now)
        return unread

    def _guess_late(self, row: int) -> None:
        """A check that was answered before there was a head is guessed by one of the labels that came before it."""
        then = self._project.before_label(row)
        self.vectors.read([row])
        with threadpool_limits(1, "blas"):
            fit = self._fitter.fit(then, self._fitter.labelled_rows(then), trial=True)
        self._project.guessed(row, fit and Knowledge(then.classes, fit.model, self.vectors, 0).guess(row))

    def _learn(self, now: Snapshot) -> Knowledge | None:
        if self._project.settings.sentiment and len(now.classes.live) > 1:
            self.proposer.learn(now)
        rows = self._fitter.labelled_rows(now)
        if (fit := self._fitter.fit(now, rows)) is None:
            return None
        known = Knowledge(now.classes, fit.model, self.vectors, len(rows), self._suggest(fit.probe, now))
        if self._project.settings.sentiment:
            ahead = known.suggested[:_PROPOSED_AHEAD]
            return replace(known, proposals={row: self.proposer.propose(row) for row in ahead})
        guesses = [(row, known.guess(row) or ()) for row in known.suggested[:_EXPLAINED_AHEAD]]
        return replace(
            known, evidence={key: _evidence(fit.model, self._project.texts[key[0]], key[1]) for key in guesses}
        )

    def _suggest(self, model: Predictor, now: Snapshot) -> list[int]:
        rows = np.flatnonzero(now.open & self.vectors.known & ~self._project.reserved)
        if not len(rows):
            return []
        rows = self._rng.permutation(rows)[:_CANDIDATES]
        return rows[choose_rows(model, self.vectors[rows], _SUGGESTED, self._rng)].tolist()

    def _audit(self, now: Snapshot) -> None:
        """Of the file's labels as it gave them, or corrections would flatter them; as far as texts have been read."""
        now = replace(now, labels=self._project.given)
        given = np.array([row for row in now.labels if now.label_of(row) is not None], dtype=np.int64)
        rows, (classes, before) = given[self.vectors.known[given]], self._audited
        if classes is None or not classes.same_choices(now.classes):
            self._earlier_suspects, self.agreement, before = self.suspects, None, 0
        complete = len(rows) == len(given)
        due = len(rows) > before if complete else len(rows) >= max(_FIRST_AUDIT, _AUDIT_GROWTH * before)
        if due and not self._project.settings.sentiment and len(rows) >= _FEWEST_TO_AUDIT and len(now.classes.live) > 1:
            self._find_suspects(now, rows)
        self.audit_is_pending = not (complete or self._project.settings.sentiment) and len(given) >= _FEWEST_TO_AUDIT

    def _find_suspects(self, now: Snapshot, rows: Numbers) -> None:
        found = find_suspects(now.classes.task, self._fitter.examples(now, rows), self.vectors[rows], MOST_ROWS)
        distinct = np.unique(self._project.original[rows], return_index=True)[1]
        suspects = dict(zip(rows[found.places].tolist(), now.classes.decode(found.suggested), strict=True))
        self.suspects = self._earlier_suspects | suspects
        self.agreement = accuracy(int(found.right[distinct].sum()), len(distinct))
        self._audited = now.classes, len(rows)

    def outlook(self) -> Outlook | None:
        """Shares, and whether labels still help."""
        return outlook(self._project, self._fitter, self.knowledge)

    def settled_outlook(self) -> Outlook | None:
        """After catching up with the labels, and reading as many texts as it does beside a job."""
        while self.step(sparing=True):
            pass
        return self.outlook()

    def evidence(self, row: int, guess: Ids) -> Span | None:
        """The deciding clause under the newest head."""
        known = self.knowledge
        if known is None or not set(guess) <= set(known.model.task.classes):
            return None
        return _evidence(known.model, self._project.texts[row], guess)


def open_start(settings: ProjectSettings, texts: list[str], device: str) -> Predictor:
    """The project's starting model or, if it has none, a pretrained encoder with no classes."""
    if not settings.model:
        return open_encoder(settings.backbone or "auto", texts, device, Reporter())
    try:
        return open_model(settings.model, Reporter(), device=device)
    except InputError as error:
        raise InputError(f"{error} The project began with it; give its place as {argument('model')}.") from None


def _evidence(model: Predictor, text: str, guess: Ids) -> Span | None:
    """The clause that speaks most for the guess, or for the first of its classes."""
    return deciding_clause(model, text[:SHOWN_CHARACTERS], guess[0]) if guess else None
