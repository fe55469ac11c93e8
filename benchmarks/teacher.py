"""A small model with and without `--teacher`, on sst2. The teacher is the sst2 model of `benchmarks.accuracy`."""

import functools

import numpy as np

from benchmarks.common import WORK, Results, each, labelled, publish, table

STUDENTS, PLAIN_SEEDS, TAUGHT_SEEDS = ("sanet", "textcnn"), 3, 2


@functools.cache
def teacher():
    """It remembers each text's vector, since the students of one seed learn from the same mixes."""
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
    scores = {"dev": model.score(*labelled("sst2", "dev")), "accuracy": model.score(*labelled("sst2", "test"))}
    return {**scores, "teacher_rows": model.training_["teacher_rows"]}


def run(job):
    Results("teacher").run(" ".join(map(str, job)), lambda: measure(*job))


def main():
    seeds = {False: PLAIN_SEEDS, True: TAUGHT_SEEDS}
    each(run, [(name, seed, taught) for taught in seeds for seed in range(seeds[taught]) for name in STUDENTS], 1)
    runs, rows = Results("teacher").runs, []
    for name in STUDENTS:
        plain, taught = (
            [100 * runs[f"{name} {seed} {way}"]["accuracy"] for seed in range(seeds[way])] for way in seeds
        )
        scores = (
            f"{np.mean(plain):.1f} ± {np.std(plain, ddof=1):.1f}",
            f"**{np.mean(taught):.1f}** ± {np.std(taught, ddof=1):.1f}",
        )
        mixes = runs[f"{name} 0 True"]["teacher_rows"]
        rows.append([f"`{name}`", *scores, f"{np.mean(taught) - np.mean(plain):+.1f}", f"{mixes:,}"])
    publish("mixing.md", "teacher", table(["Student", "Plain", "With the teacher", "Gain", "Mixes"], rows))


if __name__ == "__main__":
    main()
