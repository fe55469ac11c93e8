"""The openly licensed texts that the segmenter learns from. NOTICE.md, beside the weights, credits each."""

import gzip
import html
import json
import os
import random
import re
from functools import cache
from itertools import groupby
from pathlib import Path

from clausewise.augment.synonyms.wordnet_files import PARTS_OF_SPEECH, find_wordnet, read_wordnet

WORK = Path(__file__).parents[2] / "benchmarks" / "work" / "segmenter"
DEBIAN = Path(os.environ.get("DEBIAN_ROOT", "/"))
"""Where the Debian packages debian-handbook and gnome-user-docs are installed or unpacked."""
BYTES = dict.fromkeys(["de", "es", "fr", "zh", "ru", "ja"], 150_000) | dict.fromkeys(["it", "pt", "nl", "fa"], 80_000)
"""How much of the manuals is labelled, for the languages that get more than the others."""
OPEN_GENRES = {"academic", "bio", "court", "interview", "news", "voyage"}


def rows(name, split="train"):
    """The rows of one data set in the `data` folder of CLAUSEWISE_DATA."""
    with gzip.open(Path(os.environ["CLAUSEWISE_DATA"], "data", name, f"{split}.jsonl.gz"), "rt", encoding="utf-8") as f:
        return [json.loads(line) for line in f]


def texts(name):
    """The training texts of a data set, without their labels."""
    return [row["text"] for row in rows(name)]


def annotated_documents():
    """The sentences of GUM's open genres, with their discourse units, as one list a document."""
    sentences = [row for row in rows("clauses-english") if row["genre"] in OPEN_GENRES]
    return [list(group) for _, group in groupby(sentences, key=lambda row: row["document"])]


def wordnet_examples():
    """The example phrases of WordNet's verbs and adjectives: short, often orders, and with many different words."""
    files = read_wordnet(find_wordnet())
    found = re.findall(r'"([^"\n]+)"', (files["data.verb"] + files["data.adj"]).decode())
    return sorted({text for text in found if len(text.split()) > 3})


def wordnet_senses():
    """For each part of speech, each word's number of senses, those seen in tagged text counting four times."""
    files = read_wordnet(find_wordnet())
    found = {}
    for part in PARTS_OF_SPEECH:
        entries = [line.split() for line in files[f"index.{part}"].decode().splitlines() if not line.startswith(" ")]
        found[part] = {entry[0]: int(entry[2]) + 3 * int(entry[5 + int(entry[3])]) for entry in entries}
    return found


@cache
def manuals():
    """The paragraphs of two translated manuals, by language. Those that were left in English count as English only."""
    found = {}
    for folder, pages, paragraph in [
        ("usr/share/help", "gnome-help/*.page", r"<p>(.*?)</p>"),
        ("usr/share/doc/debian-handbook/html", "*.html", r'<div[^>]*class="para">(.*?)</div>'),
    ]:
        for edition in sorted((DEBIAN / folder).iterdir()):
            language = "en" if edition.name == "C" else edition.name[:2]
            for page in sorted(edition.glob(pages)):
                for markup in re.findall(paragraph, page.read_text(encoding="utf-8"), re.DOTALL):
                    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())
                    if 30 < len(text) < 450 and "/" not in text:
                        found.setdefault(language, {})[text] = None
    english = found["en"]
    untranslated = re.compile(r"\b(?:the|and|with|you)\b")
    return {
        language: [text for text in texts if language == "en" or not (text in english or untranslated.search(text))]
        for language, texts in found.items()
    }


def english_texts():
    """Reviews, tickets, chat and prose for the teacher to label, as (source, text)."""
    names = ["Sam", "Maria", "John", "he", "Alex", "Anna", "David", "Trump", "Jesus", "James"]
    rng = random.Random(0)
    # GoEmotions hides names behind placeholders, which no real text has.
    comments = [re.sub(r"\[(NAME|RELIGION)\]", lambda _: rng.choice(names), text) for text in texts("goemotions")]
    tickets = [text.strip() for text in texts("banking77") + texts("nlupp-banking") if len(text.split()) > 16]
    found = [("reviews", text) for text in texts("uci-sentences")]
    found += [("chat", text) for text in rng.sample([text for text in comments if len(text.split()) > 11], 9000)]
    found += [("tickets", text) for text in rng.sample(tickets, 800)]
    found += [("prose", text.strip()) for text in texts("dbpedia14")[:900] if len(text) < 600]
    found += [("prose", text) for text in rng.sample(manuals()["en"], 1800)]
    found += [("phrases", text) for text in rng.sample(wordnet_examples(), 3000)]
    return found


def foreign_texts():
    """Paragraphs in other languages for the teacher to label, as (language, text)."""
    rng = random.Random(0)
    found = []
    for language, paragraphs in sorted(manuals().items()):
        size = 0
        for text in rng.sample(paragraphs, len(paragraphs)) if language != "en" else []:
            if (size := size + len(text.encode())) < BYTES.get(language, 36_000):
                found.append((language, text))
    return found
