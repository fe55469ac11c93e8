import os
import shutil
import sys

import needs
import pytest

from clausewise.augment.treemix import link_parser
from clausewise.augment.treemix.link_grammar import LinkGrammar
from clausewise.augment.treemix.phrases import Phrases
from clausewise.core.errors import InputError

# Acknowledges commands, logs sentences, and gives each a flat tree unless a word of it says otherwise.
STAND_IN = """
import os, sys, time
if "--version" in sys.argv:
    sys.exit()
for line in sys.stdin:
    if line.startswith("!"):
        print(line[1:].split("=")[0], "set to 0", flush=True)
        continue
    if line != " yes\\n":
        with open(sys.argv[0] + ".log", "a") as log:
            log.write(f"{os.getpid()}{line}")
    if "hang" in line:
        time.sleep(60)
    if "crash" in line:
        sys.exit(1)
    if "fail" not in line:
        print("(S " + line.strip().replace("garble", "other") + ")", flush=True)
"""
TWO_WORDS = Phrases(((0, 2), (3, 8)), ((0, 2),))


@pytest.fixture(autouse=True)
def cache_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def installed():
    needs.require(shutil.which("link-parser"), "link-grammar")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    program = tmp_path / "link-parser"
    program.write_text(f"#!/bin/sh\nexec '{sys.executable}' -S '{program}.py' \"$@\"\n")
    program.chmod(0o755)
    program.with_suffix(".py").write_text(STAND_IN)
    monkeypatch.setenv("PATH", str(tmp_path))
    return program


def logged(program):
    """The process id and the sentence of each request."""
    return [line.split(" ", 1) for line in program.with_suffix(".py.log").read_text().splitlines()]


def phrases(text, parse):
    return [text[parse.words[first][0] : parse.words[last - 1][1]] for first, last in parse.phrases]


@pytest.mark.slow
def test_phrases_are_offsets_into_the_text(installed):
    text = "The story won me over.<br /><br />  The café (a small one) isn't blorfy!"
    (parse,) = LinkGrammar(seconds=10).parse([text])
    assert {"The story", "won me over", "The story won me over."} <= set(phrases(text, parse))
    spelled = "".join(text[start:end] for start, end in parse.words)
    assert spelled == text.replace("<br />", "").replace(" ", "")
    assert parse.phrases[-1][0] >= 6


@pytest.mark.slow
def test_a_text_is_never_a_command(installed):
    texts = ["!exit", "% the dog barks", "so\n!constituents=0", "a\0b \ud800 [c] {d}", "The dog barks."]
    parses = LinkGrammar(seconds=10, workers=1).parse(texts)
    assert "the dog" in phrases(texts[1], parses[1])
    assert "The dog" in phrases(texts[-1], parses[-1])


@pytest.mark.slow
def test_commands_reach_the_program_as_sentences(stand_in):
    LinkGrammar(workers=1).parse(["!exit", "%note", "so\n!exit now"])
    assert [sentence for _, sentence in logged(stand_in)] == ["!exit", "%note", "so", "!exit now"]


@pytest.mark.slow
def test_every_row_is_answered_in_order_and_counted(stand_in):
    texts = ["It works", " ", "I fail", "It works", "garble this", "word " * 100, "x" * 3000]
    counts = []
    assert LinkGrammar(workers=2).parse(texts, counts.append) == [TWO_WORDS, None, None, TWO_WORDS, None, None, None]
    assert sum(counts) == len(texts)
    assert sorted(sentence for _, sentence in logged(stand_in)) == ["I fail", "It works", "garble this"]


@pytest.mark.slow
def test_an_unparsed_sentence_gives_words_and_no_phrase(stand_in):
    assert LinkGrammar().parse(["I fail. It works"]) == [Phrases(((0, 1), (2, 6), (8, 10), (11, 16)), ((2, 4),))]


@pytest.mark.slow
def test_a_long_sentence_is_parsed_in_runs_of_clauses(stand_in):
    clause = "a " * 13 + "b, "
    (parse,) = LinkGrammar().parse([clause * 3])
    assert parse.phrases == ((0, 28), (28, 42))


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_a_fault_costs_one_sentence_and_is_not_remembered(stand_in, monkeypatch, fault):
    monkeypatch.setattr(link_parser, "_GRACE_SECONDS", 1.0)
    assert LinkGrammar(seconds=0.1, workers=1).parse([fault, "It works"]) == [None, TWO_WORDS]
    stand_in.with_suffix(".py").write_text(STAND_IN.replace(fault, "nothing"))
    assert LinkGrammar(seconds=0.1, workers=1).parse([fault]) == [Phrases(((0, len(fault)),), ())]


@pytest.mark.slow
def test_an_interruption_leaves_no_program_running(stand_in):
    def interrupt(count):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        LinkGrammar(seconds=30, workers=2).parse(["hang", "It works", "hang on"], interrupt)
    for process, _ in logged(stand_in):
        with pytest.raises(ProcessLookupError):
            os.kill(int(process), 0)


@pytest.mark.slow
def test_the_cache_spares_a_second_parse_and_holds_no_text(stand_in, cache_home):
    for _ in range(2):
        assert LinkGrammar().parse(["It works", "I fail"]) == [TWO_WORDS, None]
    assert len(logged(stand_in)) == 2
    assert b"works" not in (cache_home / "clausewise" / "phrases.sqlite").read_bytes()
    LinkGrammar(seconds=5).parse(["I fail"])
    assert len(logged(stand_in)) == 3


@pytest.mark.slow
@pytest.mark.parametrize("blocked", ["clausewise/phrases.sqlite", "clausewise"])
def test_an_unusable_cache_is_no_failure(stand_in, cache_home, blocked):
    (cache_home / blocked).parent.mkdir(parents=True)
    (cache_home / blocked).write_text("not a database " * 100)
    assert LinkGrammar().parse(["It works"]) == [TWO_WORDS]


def test_a_missing_program_names_the_cure(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="apt-get install link-grammar"):
        LinkGrammar.check()


@pytest.mark.slow
def test_a_program_that_cannot_start_names_the_cure(stand_in):
    stand_in.write_text("#!/bin/sh\nexit 1\n")
    with pytest.raises(InputError, match="link-grammar-dictionaries-en"):
        LinkGrammar().parse(["It works"])
