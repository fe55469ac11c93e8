"""What a prediction or an explanation will cost, in tokens that the encoder reads, found without running it.

A cost comes in many small amounts, so that whoever adds them up can stop at a limit.
"""

from collections.abc import Iterator

from clausewise.explain import run
from clausewise.explain.subject import unread
from clausewise.explain.variants import LogitCache
from clausewise.model.predictor import Predictor

LINEAR_TOKENS = 512
"""Beyond this length, self-attention takes over, and a chunk's cost grows with the square of its length."""
_MOST_CHARACTERS_A_TOKEN = 16
"""Characters that give no token, such as those past `max_length`, still have to be gone through."""
_CHARACTERS_AT_ONCE = 2**14


def chunk_cost(length: int) -> int:
    """What it costs to read a chunk of this many tokens.

    >>> chunk_cost(100), chunk_cost(512), chunk_cost(5120)
    (100, 512, 51200)
    """
    return max(length, length**2 // LINEAR_TOKENS)


def of_predicting(model: Predictor, text: str) -> Iterator[int]:
    """The text is read once. A long one is tokenised in pieces, each of which may add a token by cutting a word."""
    tokenizer, tokens, counted = model.tokenizer, 0, 0
    for start in range(0, max(1, len(text)), _CHARACTERS_AT_ONCE):
        tokens += len(tokenizer.tokenize([text[start : start + _CHARACTERS_AT_ONCE]])[0])
        if tokenizer.max_length is not None:
            tokens = min(tokens, max(1, tokenizer.max_length - tokenizer.extra))
        cost = sum(chunk_cost(max(1, end - first + tokenizer.extra)) for first, end in tokenizer.bounds(tokens))
        cost = max(cost, len(text) // _MOST_CHARACTERS_A_TOKEN)
        yield cost - counted
        counted = cost


def of_labelling_clauses(model: Predictor, text: str) -> Iterator[int]:
    """The text is read once whole, and once clause by clause."""
    yield from of_predicting(model, text)
    for start, end in model.split([text])[0]:
        yield from of_predicting(model, text[start:end])


def of_explaining(model: Predictor, text: str, method: str, unit: str) -> Iterator[int]:
    """The prediction, and all that the method reads after it."""
    explainer = run.check(model, method, unit)
    if explainer.reads is None:
        yield from (cost * explainer.passes for cost in of_predicting(model, text))
        return
    yield from of_predicting(model, text)
    (spans,) = run.UNITS[unit](model, [text])
    subject = unread(model, text, spans)
    if len(subject.parts):
        yield from map(chunk_cost, explainer.reads(LogitCache(model), subject))
