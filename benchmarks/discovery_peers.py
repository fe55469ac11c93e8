"""The peers of discovery.py. `python -m benchmarks.discovery_peers FILE ENCODER` runs BERTopic as its user would."""

import json
import sys
from pathlib import Path

import numpy as np


def bertopic(texts, vectors, seed):
    """Each row's topic with the defaults, where -1 is none; and with outliers reassigned by each of two strategies."""
    from bertopic import BERTopic

    model = BERTopic()
    model.umap_model.set_params(random_state=seed)
    topics, _ = model.fit_transform(texts, vectors)
    ways = {"BERTopic": topics}
    for strategy in ("distributions", "embeddings"):
        reassigned = (
            model.reduce_outliers(texts, topics, strategy=strategy, embeddings=vectors) if -1 in topics else topics
        )
        ways[f"BERTopic, reassigned by {strategy}"] = reassigned
    return {name: np.array(found) for name, found in ways.items()}


def k_means(vectors, count, seed):
    from sklearn.cluster import KMeans

    return KMeans(count, n_init=3, random_state=seed).fit_predict(vectors)


if __name__ == "__main__":
    from bertopic import BERTopic

    file, encoder = sys.argv[1:]
    with Path(file).open(encoding="utf-8") as lines:
        print(
            json.dumps(BERTopic(embedding_model=encoder).fit_transform([json.loads(row)["text"] for row in lines])[0])
        )
