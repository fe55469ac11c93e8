"""Phrase trees for English texts from Link Grammar, for TreeMix on data that comes without trees.

Texts are parsed sentence by sentence. Parsing time grows steeply with length, so a long sentence is parsed in
runs of whole clauses, and no phrase crosses from one run to the next. A sentence that does not parse in time
gives its words and no phrase; a text is unparsed only when none of its sentences parses. Link Grammar skips
the words that it cannot link, so trees of informal text are rougher than a trained parser's.

Which sentences run out of time depends on the machine. The cache remembers them too, so reruns agree.
"""

import os
import queue
import re
import shutil
import subprocess
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from clausewise.augment.treemix.link_parser import INSTALL, PROGRAM, SETTINGS, LinkParser, NoAnswerError, one_line
from clausewise.augment.treemix.parse_cache import ParseCache
from clausewise.augment.treemix.phrases import Phrases, find_leaf, read_brackets
from clausewise.core.errors import InputError
from clausewise.text.characters import Span
from clausewise.text.clauses import split_clauses
from clausewise.text.words import split_words

_CACHE_FORMAT = 1  # Raise it when the same sentence and settings would give other offsets.
_RUN_WORDS = 30  # Clauses are joined up to this length.
_MOST_WORDS = 60  # A single clause beyond this would only use up its time limit.
_MOST_BYTES = 1500  # The program exits on a line of about 2,000.

_SENTENCE_END = re.compile(r"""[.!?…。！？][\s"'”’)\]]*$""")
_TRAILING_MARKUP = re.compile(r"(?:\s*(?:<br ?/?>|</?p>|\\[rn])){1,8}$", re.IGNORECASE)
# The program prints every kind of bracket as a brace, and marks a leaf as in `{skipped}`, `guessed{?}.n`, `is.v`.
_BRACES = str.maketrans("()[]", "{}{}")
_ANNOTATION = re.compile(r"(?<=.)(?:\{[?!~&*][^{}]*\})?(?:\.[a-z#][^.]*)?$")
_HARMLESS = str.maketrans("[]{}", "()()")


@dataclass(frozen=True)
class LinkGrammar:
    """A parser that runs Debian's `link-parser` program."""

    seconds: float = 1.0
    """The time limit for one sentence. The program rounds it up to whole seconds of processor time."""
    workers: int | None = None
    """How many copies of the program run at once; by default one for each processor, at most 16."""

    @staticmethod
    def check() -> None:
        """Raise `InputError`, saying how to install the program, if it is missing."""
        if shutil.which(PROGRAM) is None:
            raise InputError(
                f"Parsing needs Link Grammar, and its `{PROGRAM}` program was not found. "
                f"{INSTALL} (macOS: `brew install link-grammar`), or give bracketed trees with the data."
            )

    def parse(self, texts: Iterable[str], progress: Callable[[int], None] | None = None) -> list[Phrases | None]:
        """The phrases of each text, or None for an unparsed one. `progress` gets counts of texts just finished."""
        self.check()
        layouts = [(text, list(_sentences(text))) for text in texts]
        rows_of: dict[str, list[int]] = {}
        for row, (text, spans) in enumerate(layouts):
            for start, end in spans:
                rows_of.setdefault(text[start:end], []).append(row)
        waiting = [len(spans) for _, spans in layouts]
        if progress and 0 in waiting:
            progress(waiting.count(0))

        parses: dict[str, Phrases | None] = {}
        with closing(self._parse_sentences(list(rows_of))) as results:
            for sentence, parse in results:
                parses[sentence] = parse
                finished = 0
                for row in rows_of[sentence]:
                    waiting[row] -= 1
                    finished += not waiting[row]
                if progress and finished:
                    progress(finished)
        return [_join(text, spans, parses) for text, spans in layouts]

    def _parse_sentences(self, sentences: list[str]) -> Generator[tuple[str, Phrases | None], None, None]:
        """Each sentence with its parse: first those in the cache, then the others as they finish."""
        name = repr((_CACHE_FORMAT, _version(), SETTINGS, float(self.seconds)))
        with closing(ParseCache(name)) as cache:
            missing = []
            for sentence in sentences:
                try:
                    parse = cache[sentence]
                except KeyError:
                    missing.append(sentence)
                else:
                    yield sentence, parse
            with _parser_pool(self.workers or _processors(), self.seconds) as submit:
                futures = {submit(sentence): sentence for sentence in missing}
                for future in as_completed(futures):
                    parse = None
                    with suppress(NoAnswerError):
                        parse = cache[futures[future]] = future.result()
                    yield futures[future], parse


@contextmanager
def _parser_pool(workers: int, seconds: float) -> Iterator[Callable[[str], Future[Phrases | None]]]:
    """A function that queues a sentence. Leaving the block, as on Ctrl-C, ends every program at once."""
    parsers = [LinkParser(seconds) for _ in range(workers)]
    idle: queue.LifoQueue[LinkParser] = queue.LifoQueue()
    for parser in parsers:
        idle.put(parser)

    def parse(sentence: str) -> Phrases | None:
        parser = idle.get()
        try:
            return _parse_sentence(parser, sentence)
        finally:
            idle.put(parser)

    threads = ThreadPoolExecutor(workers)
    try:
        yield lambda sentence: threads.submit(parse, sentence)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for parser in parsers:
            parser.close()
        threads.shutdown()


def _sentences(text: str) -> Iterator[Span]:
    """What is parsed at one go: a sentence, or a run of a long sentence's clauses."""
    run: Span | None = None
    length = 0
    for start, end in split_clauses(text):
        clause = text[start:end]
        words = len(split_words(clause))
        if run and (length + words > _RUN_WORDS or "\n" in text[run[1] : start]):
            yield run
            run, length = None, 0
        markup = _TRAILING_MARKUP.search(clause, max(1, len(clause) - 64))
        run = (run[0] if run else start, start + markup.start() if markup else end)
        length += words
        if markup or _SENTENCE_END.search(clause[-16:]):
            yield run
            run, length = None, 0
    if run:
        yield run


def _parse_sentence(parser: LinkParser, sentence: str) -> Phrases | None:
    if len(sentence.encode(errors="replace")) > _MOST_BYTES or len(split_words(sentence)) > _MOST_WORDS:
        return None
    # The length is kept, so that offsets into what the program saw are offsets into the sentence.
    shown = one_line(sentence).translate(_HARMLESS)
    tree = parser.tree(shown)
    return _align(shown.translate(_BRACES), tree) if tree else None


def _align(sentence: str, tree: str) -> Phrases | None:
    """The program's tree as offsets, or None if its leaves do not spell out the sentence."""
    try:
        leaves, phrases = read_brackets(tree)
    except InputError:
        return None
    words: list[Span] = []
    position = 0
    for leaf in leaves:
        bare = leaf[1:-1] if len(leaf) > 2 and leaf[0] + leaf[-1] == "{}" else leaf
        word = find_leaf(sentence, position, [leaf, bare, _ANNOTATION.sub("", bare, count=1)])
        if word is None:
            return None
        words.append(word)
        position = word[1]
    # The tree may stop short of the last words.
    rest = [(position + start, position + end) for start, end in split_words(sentence[position:])]
    return Phrases(tuple(words + rest), tuple(phrases))


def _join(text: str, spans: list[Span], parses: dict[str, Phrases | None]) -> Phrases | None:
    """A text's phrases from those of its sentences."""
    if not any(parses[text[start:end]] for start, end in spans):
        return None
    words: list[Span] = []
    phrases: list[tuple[int, int]] = []
    for start, end in spans:
        parse = parses[text[start:end]] or Phrases(tuple(split_words(text[start:end])), ())
        phrases += [(len(words) + first, len(words) + last) for first, last in parse.phrases]
        words += [(start + left, start + right) for left, right in parse.words]
    return Phrases(tuple(words), tuple(phrases))


def _version() -> bytes:
    with suppress(OSError, subprocess.TimeoutExpired):
        asked = subprocess.run([PROGRAM, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        return asked.stdout.partition(b"\n")[0]
    return b""


def _processors() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 16)
