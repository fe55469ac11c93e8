"""Rasa's training data in YAML: a list of examples under each intent."""

import io
import re
from collections.abc import Iterator
from typing import Any

from clausewise.core.errors import InputError
from clausewise.data.limits import MAX_ROW_CHARS
from clausewise.data.table import RawTable, Record

# `[Paris](city)`, `[Paris]{"entity": "city"}` or `[Paris][{...}, {...}]`
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\{[^\[\]]+\}\])")


def is_export(head: str, suffix: str) -> bool:
    """By the extension, or by the key that holds the intents."""
    return suffix in (".yml", ".yaml") or bool(re.search(r"^nlu:\s*\n\s*- intent:", head, re.MULTILINE))


def read(blocks: Iterator[str], name: str) -> RawTable:
    """Each example without its entity marks. Synonyms, lookup tables and stories are no examples."""
    import yaml

    text = io.StringIO()
    for block in blocks:
        if text.tell() + text.write(block) > MAX_ROW_CHARS:
            raise InputError(f"{name} is over the limit of {MAX_ROW_CHARS:,} characters for YAML. Use JSON Lines.")
    try:
        document = yaml.load(text.getvalue(), yaml.BaseLoader)  # strings only, so the intent `no` is not False
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())[:200]}. Mend it.") from None
    if not isinstance(document, dict) or not isinstance(document.get("nlu"), list):
        raise InputError(f"{name} is YAML without Rasa's `nlu` list. Save the rows as CSV or JSON Lines.")
    return RawTable("rasa", ["text", "intent"], _records(document["nlu"]), labels=["intent"])


def _records(items: list[Any]) -> Iterator[Record]:
    for item in items:
        if not isinstance(item, dict) or not isinstance(item.get("intent"), str):
            continue
        examples = item.get("examples", [])
        if isinstance(examples, str):
            examples = [line.strip().removeprefix("-") for line in examples.split("\n") if line.strip()]
        for example in examples:
            text = example.get("text") if isinstance(example, dict) else example
            yield {"text": _ENTITY.sub(r"\1", text).strip() if isinstance(text, str) else "", "intent": item["intent"]}
