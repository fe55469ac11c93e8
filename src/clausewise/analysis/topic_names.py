"""Having a teacher name discovered topics and their themes. It sees a few passages of each, and never a whole file."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from clausewise.analysis.topic_list import NamedTopic, Theme, TopicList
from clausewise.core.messages import counted
from clausewise.core.progress import Reporter
from clausewise.core.values import label_key
from clausewise.core.wording import excerpt
from clausewise.teacher.base import Teacher
from clausewise.teacher.forms import NameForm
from clausewise.teacher.numbers import Naming
from clausewise.teacher.session import Session


def named_by(teacher: Teacher, result: TopicList, reporter: Reporter) -> TopicList:
    """The same topics and rows. Where the teacher gives no name, the old one stays."""
    if not (topics := result.topics):
        return result
    themes, passages = result.themes(), [_passages(topic) for topic in topics]
    broad = [theme for theme in themes if len(theme.topics) > 1]
    with Session(teacher, NameForm(), reporter) as session:
        sent = counted(sum(map(len, passages)), "passage")
        session.announce(f"The words of {counted(len(topics), 'topic')} and {sent}")
        with reporter.stage("Asking the teacher for names", len(topics) + len(broad)) as advance:

            def ask(questions: Iterable[str], old: list[str]) -> list[str]:
                return _distinct([answer.name for answer in session.ask([*questions], advance)], old)

            names = ask(map(_question, (topic.words for topic in topics), passages), [topic.name for topic in topics])
            titles = ask((_of_theme(theme, names, passages) for theme in broad), [theme.name for theme in broad])
    title_of = {theme.name: names[theme.topics[0]] for theme in themes}
    title_of |= zip((theme.name for theme in broad), titles, strict=True)
    renamed = [
        structs.replace(topic, name=name, theme=title_of[topic.theme])
        for topic, name in zip(topics, names, strict=True)
    ]
    found = [
        replace(old, name=new.name, theme=new.theme) for old, new in zip(result.found.topics, renamed, strict=True)
    ]
    return structs.replace(result, topics=renamed, found=replace(result.found, topics=found))


def _passages(topic: NamedTopic) -> list[str]:
    return [excerpt(text, Naming.characters_a_passage) for text in topic.examples[: Naming.passages]]


def _question(words: list[str], passages: list[str]) -> str:
    return "\n".join([f"Words: {', '.join(words)}", "Passages:", *(f"- {text}" for text in passages)])


def _of_theme(theme: Theme, names: list[str], passages: list[list[str]]) -> str:
    """Its topics' names, and the most typical passage of the largest."""
    typical = [text for at in theme.topics for text in passages[at][:1]]
    return _question([names[at] for at in theme.topics], typical[: Naming.passages])


def _distinct(given: list[str], old: list[str]) -> list[str]:
    """Two topics of one name would merge in `classes`, so a name that is taken gets the old one added.

    >>> _distinct(["Fees", "", "fees", "card"], ["fee", "card", "charge", "pin"])
    ['Fees', 'card', 'fees (charge)', 'card (pin)']
    """
    names, taken = [], {label_key(own) for name, own in zip(given, old, strict=True) if not name}
    for name, own in zip(given, old, strict=True):
        while label_key(name) in taken:
            name = f"{name} ({own})"
        names.append(name or own)
        taken.add(label_key(names[-1]))
    return names
