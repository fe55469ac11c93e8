"""Whether the clause that ATMIX replaces is the one that decides, or only the longest."""

from functools import partial

import numpy as np

from benchmarks.claims import spread
from benchmarks.common import Results, labelled, made_by, paragraphs, records, table
from benchmarks.pages import write_pages
from clausewise import TextClassifier
from clausewise.augment.clause_mixer import weigh_clauses
from clausewise.cli.process import prepare_process
from clausewise.explain.attention import represent_spans

BACKBONES = {"TextCNN": "textcnn:vectors=none", "SANet": "sanet:vectors=none"}
WAYS, SEEDS = ("vectors", "logits"), 3


def measure(backbone, seed):
    model = TextClassifier(backbone, "none", epochs=1, random_state=seed).fit(*labelled("sst2", "train")).predictor_
    rows = [row for row in records("sst2-evidence", "dev") if len(row["clauses"]) > 1]
    texts, spans = [row["text"] for row in rows], [row["clauses"] for row in rows]
    parts, wholes = represent_spans(model.encoder, texts, spans), model.encoder.represent(texts)
    longest = [np.argmax([end - start for start, end in cuts]) for cuts in spans]

    def deciding(tops):
        return float(np.mean([row["clauses"][top] in row["rationales"] for row, top in zip(rows, tops, strict=True)]))

    result = {"rows": len(rows), "chance": float(np.mean([1 / len(cuts) for cuts in spans]))}
    for way in WAYS:
        tops = [weigh_clauses(model, each, whole, way).argmax() for each, whole in zip(parts, wholes, strict=True)]
        result[way] = {"longest": float(np.mean(np.equal(tops, longest))), "deciding": deciding(tops)}
    return result | {"longest_decides": deciding(longest)}


def sections():
    stored, rows = Results("clause_attention").runs, []
    for name in BACKBONES:
        runs = [run for key, run in stored.items() if key.startswith(name)]
        for way in WAYS:
            rows.append(
                [name, f"`{way}`", *(spread([run[way][key] for run in runs]) for key in ("longest", "deciding"))]
            )
    first = next(iter(stored.values()))
    about = (
        f"Of these {first['rows']} sentences, a random clause is the longest in {first['chance']:.0%}, and the longest "
        f"is the deciding one in {first['longest_decides']:.0%}."
    )
    header = ["Backbone", "`attention`", "The top clause is the longest", "It is the deciding one"]
    source = made_by("clause_attention", stored.values())
    yield "how-it-works/atmix.md", "clause attention", paragraphs(table(header, rows), about, source)


def main():
    prepare_process()
    for name, backbone in BACKBONES.items():
        for seed in range(SEEDS):
            Results("clause_attention").run(f"{name} {seed}", partial(measure, backbone, seed))
    write_pages()


if __name__ == "__main__":
    main()
