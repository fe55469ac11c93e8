"""Measure the README's figures again, and write the pages. Run it with nothing else on the machine.

Each finished run is saved, so the command continues after a stop. A run stored from another commit is measured again.
"""

import argparse
import textwrap
from collections.abc import Callable
from functools import partial
from operator import call
from typing import NamedTuple

from benchmarks import accuracy, clause_labels, engines, no_labels
from benchmarks.common import Results, each
from benchmarks.pages import write_pages


def default_accuracy(name, texts):
    ours, baseline = (Results("accuracy").runs[key] for key in (name, f"{name} tfidf"))
    return (
        f"On {texts}, training with no flags reaches an accuracy of [{ours['accuracy']:.1%}]"
        f"(docs/benchmarks/accuracy.md#with-no-flags). A TF-IDF baseline reaches {baseline['accuracy']:.1%}."
    )


def class_names():
    found = Results("no_labels").runs["ag-news"]["self_trained"]
    return (
        "Given only the names of four news topics and unlabelled articles (AG News), training reaches an accuracy of "
        f"[{found:.1%}](docs/benchmarks/no-labels.md#class-names-alone)."
    )


def deciding_clause():
    found = Results("clause_labels").runs["evidence given"]
    return (
        "In review sentences with several clauses, `explain` finds the deciding clause, as judged by people's labels, "
        f"[{found['combined']:.1%}](docs/benchmarks/clauses.md#the-deciding-clause) of the time. "
        f"The longest clause is the right one {found['longest']:.1%} of the time."
    )


def speed():
    fast, pipeline = (Results("pipeline").runs["sst2"][name] for name in ("fast", "pipeline"))
    return (
        f"On a CPU, predicting with `--fast` is [{pipeline['seconds'] / fast['seconds']:.1f} times as fast]"
        "(docs/benchmarks/speed.md#predicting) as the transformers library's `pipeline` with the same model. "
        "Tuned inference engines come much closer to its speed."
    )


class Headline(NamedTuple):
    """A figure's sentence, and the function that measures it. One that `trains` does so on one core, beside another."""

    sentence: Callable[[], str]
    measure: Callable[[], None]
    trains: bool = False


HEADLINES = {
    "sst2": Headline(
        partial(default_accuracy, "sst2", "sentences from film reviews (SST-2)"), partial(accuracy.run, "sst2"), True
    ),
    "banking77": Headline(
        partial(default_accuracy, "banking77", "77 kinds of question to a bank (Banking77)"),
        partial(accuracy.run, "banking77"),
        True,
    ),
    "names": Headline(class_names, partial(no_labels.run, "ag-news"), True),
    "clause": Headline(deciding_clause, partial(clause_labels.run, "evidence given")),
    "speed": Headline(speed, engines.run_beside_pipeline),
}


def sections():
    wrap = textwrap.TextWrapper(120, "- ", "  ", break_on_hyphens=False, break_long_words=False).fill
    yield "../README.md", "figures", "\n".join(wrap(headline.sentence()) for headline in HEADLINES.values())


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=HEADLINES, default=HEADLINES, help="measure only these figures")
    parser.add_argument("--workers", type=int, default=2, help="how many models train at a time")
    options = parser.parse_args(arguments)
    chosen = [headline for name, headline in HEADLINES.items() if name in options.only]
    each(call, [headline.measure for headline in chosen if headline.trains], options.workers)
    # The others use the sst2 model, and a timing needs the machine to itself.
    each(call, [headline.measure for headline in chosen if not headline.trains], workers=1)
    write_pages()


if __name__ == "__main__":
    main()
