"""Topics that the page finds in a project's texts and offers as classes, and the example texts of classes."""

import threading
from concurrent.futures import Future
from typing import Any

from clausewise.api.discover import Topics, discover
from clausewise.core.errors import InputError
from clausewise.core.wording import excerpt
from clausewise.labelling.classes import Conflict
from clausewise.labelling.learner import Learner
from clausewise.labelling.project import Project
from clausewise.labelling.source import add_examples, add_themes
from clausewise.task.class_names import entry_of, merged

_MOST_TEXTS, _LONGEST_QUOTE = 5000, 200
_NONE_FOUND = "No group of texts holds together well enough to be a topic. Name the classes yourself."


class TopicOffer:
    """The search runs in the learner's thread, which has nothing to learn while there are no classes."""

    def __init__(self, project: Project, learner: Learner, device: str) -> None:
        self._project, self._learner, self._device = project, learner, device
        self._lock = threading.Lock()
        self._search: Future[Topics | None] | None = None

    def start(self) -> None:
        """Unless a search is under way."""
        project = self._project
        with self._lock:
            if self._search and not self._search.done():
                return
            order = project.draws.argsort()
            texts = [project.texts[row] for row in order[project.present[order]][:_MOST_TEXTS]]
            backbone = project.settings.backbone or "auto"
            self._search = self._learner.ask(
                lambda _: discover(texts, backbone=backbone, device=self._device), patient=True
            )

    def status(self) -> dict[str, Any]:
        """Whether it is `searching`; and after that the `topics`, or the `problem` that left it without any."""
        if not (self._search and self._search.done()):
            return {"searching": self._search is not None, "topics": [], "problem": None}
        if (error := self._search.exception()) or not (found := self._search.result()):
            return {"searching": False, "topics": [], "problem": str(error or self._learner.problem)}
        topics = [
            {
                "name": topic["name"],
                "share": topic["rows"] / len(found["assigned"]),
                "quote": excerpt(topic["quotes"][0]["text"], _LONGEST_QUOTE),
            }
            for topic in found["topics"]
        ]
        return {"searching": False, "topics": topics, "problem": None if topics else _NONE_FOUND}

    def adopt(self, tab: str, names: dict[int, str]) -> int:
        """Add the topics at these places as classes of these names, and give the action's id."""
        found = self._search.result() if self._search and self.status()["topics"] else None
        if not found or any(place >= len(found["topics"]) for place in names):
            raise Conflict("These topics are no longer on offer. Find the topics again.")
        try:
            classes = merged(entry_of(found["topics"][place])._replace(name=name) for place, name in names.items())
        except InputError:
            raise InputError("Choose at least two topics with different names.") from None
        project = self._project
        with project.lock:
            action = project.change_classes(tab, "add", project.classes.adding(classes))
            with project.store.writing():
                add_examples(project.store, classes.examples)
                add_themes(project.store, classes.themes)
            project.settings = project.store.settings()
        return action
