"""The routes under /api. They are the page's own, and may change with it."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Response

from clausewise.data import write_rows
from clausewise.labelling import cards, estimate, history, opinions
from clausewise.labelling.assignments import CHECK
from clausewise.labelling.export import exported
from clausewise.labelling.folder import make_private
from clausewise.labelling.levels import paths
from clausewise.labelling.project import BULK, ONE, SKIP, Label
from clausewise.labelling.schemas import (
    Accepted,
    Answer,
    ChosenTopics,
    ClassChange,
    Confirmation,
    Export,
    Id,
    JobRequest,
    Next,
    Undo,
)
from clausewise.labelling.search import Query, search
from clausewise.labelling.session import Session
from clausewise.labelling.undo import undo
from clausewise.web.app import json_response
from clausewise.web.errors import Refused

Tab = Annotated[str, Header(alias="X-Tab", max_length=64)]


class OtherProject(Refused):
    """The request comes from a tab that shows another project, which was served at this address before."""

    status = 412


class Routes:
    """Those that are not `async` run in threads, so that none waits for another."""

    def __init__(self, session: Session, files: dict[str, str]) -> None:
        self._session, self._files = session, files
        self._project, self._learner, self._assignments = session.project, session.learner, session.assignments
        self.router = APIRouter(prefix="/api", dependencies=[Depends(self._check_project)])
        for route in (self.state, self.row, self.evidence, self.search, self.history, self.accuracy, self.outlook):
            self.router.add_api_route(f"/{route.__name__}", route, response_model=None)
        self.router.add_api_route("/proposal", self.proposal, response_model=None)
        self.router.add_api_route("/agreement", self.agreement, response_model=None)
        self.router.add_api_route("/topics", session.topics.status, response_model=None)
        changes = (self.next, self.label, self.skip, self.accept, self.undo, self.classes, self.confirm)
        for change in (*changes, self.export, self.start, self.cancel, self.find_topics, self.use_topics):
            self.router.add_api_route(f"/{change.__name__}", change, methods=["POST"], response_model=None)

    async def _check_project(self, x_project: Annotated[str | None, Header()] = None) -> None:
        if x_project not in (None, self._session.id):
            raise OtherProject("Another project is now open at this address, so nothing was saved. Reload the page.")

    def state(self, tab: Tab) -> dict[str, Any]:
        """What every view shows."""
        project, session = self._project, self._session
        with project.lock:
            self._assignments.hear(tab)
            by_class, by_origin = project.counts()
            own = {
                "version": project.version,
                "multi_label": project.classes.multi_label,
                "sentiment": project.settings.sentiment,
                "classes": [
                    {"id": each.id, "name": str(each.name), "description": each.description, "count": by_class[each.id]}
                    for each in project.classes.live
                ],
                "paths": paths(project.classes, project.settings),
                "keys": project.classes.live_keys(),
                "unconfirmed": project.settings.labels_unconfirmed,
                "label_columns": project.settings.label_columns,
                "copies": int(project.copies().sum()),
                "labelled": int(project.labelled.sum()),
                "origins": by_origin,
                "skipped": int(project.skipped.sum()),
                "suspects": len(self._assignments.suspects()),
            }
        return own | {
            "project": session.id,
            "name": project.settings.name,
            "rows": int(project.present.sum()),
            "notes": session.notes,
            "file_changed": session.file_has_changed(),
            "files": self._files,
            "learner": self._learner.status(),
            **session.jobs.status(),
        }

    def next(self, body: Next, tab: Tab) -> dict[str, Any]:
        with self._project.lock:
            turn = self._assignments.next(tab, body.review)
            return {"card": turn and self._card(*turn), "state": self.state(tab)}

    def row(self, id: int) -> dict[str, Any]:
        self._project.check_row(id)
        with self._project.lock:
            return self._card(id, None)

    def _card(self, row: int, why: str | None) -> dict[str, Any]:
        return cards.card(self._project, self._learner.knowledge, row, why, self._assignments.suspects().get(row))

    async def evidence(self, id: int, of_class: int) -> dict[str, Any]:
        """The deciding clause of a row that came without one."""
        self._project.check_row(id)
        if cards.is_hidden(self._project, id):
            return {"evidence": None}
        return {"evidence": await asyncio.wrap_future(self._learner.ask(lambda own: own.evidence(id, (of_class,))))}

    async def proposal(self, id: int) -> dict[str, Any]:
        """The opinions of a row that came without any."""
        self._project.check_row(id)
        return {"proposal": await asyncio.wrap_future(self._learner.ask(lambda own: own.proposer.propose(id)))}

    def agreement(self) -> Response:
        return json_response(opinions.agreement(self._project))

    def label(self, body: Answer, tab: Tab) -> dict[str, Any]:
        """A check's guess is taken here, from a head that has not seen the label."""
        with self._project.lock:
            known = self._learner.knowledge
            self._project.check_row(body.row)
            is_check = self._assignments.is_check(tab, body.row)
            guess = known.guess(body.row) if known and is_check else None
            opinions.check_opinions(self._project, label := body.label())
            detail = None if body.proposed is None else {"proposed": body.proposed}
            action = self._project.give(tab, ONE, {body.row: label}, is_check=is_check, guess=guess, detail=detail)
            return self._changed(action, self.next(body, tab))

    def skip(self, body: Answer, tab: Tab) -> dict[str, Any]:
        with self._project.lock:
            return self._changed(self._project.give(tab, SKIP, {body.row: Label(None)}), self.next(body, tab))

    def accept(self, body: Accepted, tab: Tab) -> dict[str, Any]:
        for each in body.rows:
            opinions.check_opinions(self._project, each.label())
        action = self._project.give(tab, BULK, {each.row: each.label() for each in body.rows})
        return self._changed(action, {"state": self.state(tab)})

    def undo(self, body: Undo, tab: Tab) -> dict[str, Any]:
        with self._project.lock:
            action = undo(self._project, tab, body)
            told = history.told(self._project, action)
            row = told["rows"][0]["id"] if action.kind in (ONE, SKIP) else body.row
            card = None if row is None else self._card(row, CHECK if self._assignments.is_check(tab, row) else None)
            if card and action.kind == ONE and not card["classes"]:  # A slip of the key need not cost the marks.
                marks = self._project.entries(action)[0][1].marks
                card["marks"] = [mark if len(mark) > 3 else mark[:2] for mark in marks]
            return self._changed(action.id, {"told": told, "card": card, "state": self.state(tab)})

    def classes(self, body: ClassChange, tab: Tab) -> dict[str, Any]:
        with self._project.lock:
            action = self._project.change_classes(tab, body.kind, body.detail(self._project.classes))
        return self._changed(action, {"state": self.state(tab)})

    def confirm(self, body: Confirmation, tab: Tab) -> dict[str, Any]:
        self._session.confirm_labels(body.keep)
        self._learner.wake()
        return {"state": self.state(tab)}

    def find_topics(self) -> dict[str, Any]:
        self._session.topics.start()
        return {}

    def use_topics(self, body: ChosenTopics, tab: Tab) -> dict[str, Any]:
        action = self._session.topics.adopt(tab, body.checked())
        return self._changed(action, {"state": self.state(tab)})

    def _changed(self, action: int, answer: dict[str, Any]) -> dict[str, Any]:
        self._learner.wake()
        return {"action": action, **answer}

    def search(self, query: Annotated[Query, Depends()]) -> dict[str, Any]:
        with self._project.lock:
            suspects = self._assignments.suspects()
        return search(self._project, self._learner, query, suspects)

    def history(self, start: Id = 0) -> dict[str, Any]:
        return history.page(self._project, start)

    def accuracy(self) -> Response:
        learning = self._learner.learning
        agreement = learning.agreement if learning else None
        return json_response(estimate.estimate(self._project.snapshot(), len(self._project.unguessed), agreement))

    async def outlook(self) -> Response:
        return json_response(await asyncio.wrap_future(self._learner.ask(lambda learning: learning.outlook())))

    def export(self, body: Export) -> dict[str, Any]:
        path = self._session.folder.resolve() / f"labels.{body.format}"
        rows = write_rows(exported(self._project, self._project.snapshot()), path)
        make_private(self._session.folder)
        return {"name": path.name, "path": str(path), "rows": rows}

    def start(self, body: JobRequest, tab: Tab) -> dict[str, Any]:
        self._session.jobs.start(body.kind)
        return {"state": self.state(tab)}

    def cancel(self, tab: Tab) -> dict[str, Any]:
        self._session.jobs.cancel()
        return {"state": self.state(tab)}
