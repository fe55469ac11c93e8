"""A small model with and without `--teacher`, on sst2. The teacher is the sst2 model of `benchmarks.accuracy`."""

import functools

import numpy as np

from benchmarks.common import WORK, Results, each, labelled, publish, table

SEEDS = {"sanet": 3, "textcnn": 1}


@functools.cache
def teacher():
    """It remembers each text's vector, since the seeds draw many of the same mixes."""
    from clausewise import TextClassifier

    loaded, seen = TextClassifier.load(WORK / "sst2"), {}
    represent = loaded._model.represent

    def remembering(texts, advance):
        fresh = [text for text in texts if text not in seen]
        seen.update(zip(fresh, represent(fresh, advance), strict=True))
        return np.stack([seen[text] for text in texts])

    loaded._model.represent = remembering
    return loaded


def measure(backbone, seed, taught):
    from clausewise import TextClassifier

    model = TextClassifier(backbone, "none", random_state=seed)
    model.fit(*labelled("sst2", "train"), teacher=teacher() if taught else None)
    return {"accuracy": model.score(*labelled("sst2", "test")), "teacher_rows": model.training_["teacher_rows"]}


def run(job):
    Results("teacher").run(" ".join(map(str, job)), lambda: measure(*job))


def main():
    each(run, [(name, seed, taught) for name in SEEDS for seed in range(SEEDS[name]) for taught in (False, True)], 1)
    runs, rows = Results("teacher").runs, []
    for name, seeds in SEEDS.items():
        plain, taught = (
            100 * np.array([runs[f"{name} {seed} {way}"]["accuracy"] for seed in range(seeds)]) for way in (False, True)
        )
        gains = ", ".join(f"{gain:+.1f}" for gain in taught - plain)
        mixes = runs[f"{name} 0 True"]["teacher_rows"]
        rows.append([f"`{name}`", f"{plain.mean():.1f}", f"**{taught.mean():.1f}**", gains, f"{mixes:,}"])
    publish("mixing.md", "teacher", table(["Student", "Plain", "With the teacher", "Gain by seed", "Mixes"], rows))


if __name__ == "__main__":
    main()
