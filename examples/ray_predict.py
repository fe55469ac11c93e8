"""Label many texts with Ray Data: each worker loads the model once and takes batches of rows.

    python examples/ray_predict.py MODEL texts.parquet labelled/ --workers 2

It needs the `ray` extra. With RAY_ADDRESS set it runs on that cluster, whose machines must all see the three paths.
"""

import argparse
import os
from pathlib import Path

import ray

from clausewise import TextClassifier


class Labeller:
    """One for each worker."""

    def __init__(self, model: str) -> None:
        self.model = TextClassifier.load(model)

    def __call__(self, batch: dict) -> dict:
        found = self.model.predict_rows(batch["text"])
        return batch | {key: [row[key] for row in found] for key in ("prediction", "confidence", "abstain")}


def main() -> None:
    """Read Parquet with a `text` column, and write it with the predictions. Ray may reorder the rows."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "output"):
        parser.add_argument(name, type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--workers", type=int, default=1, help="each takes one core")
    arguments = parser.parse_args()
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(include_dashboard=False)
    labelled = ray.data.read_parquet(arguments.source).map_batches(
        Labeller,
        fn_constructor_args=[arguments.model],
        batch_size=1024,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=arguments.workers),
        num_cpus=1,
    )
    labelled.write_parquet(arguments.output)


if __name__ == "__main__":
    main()
