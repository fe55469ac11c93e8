"""Rebuild the weights of the default segmenter: `CLAUSEWISE_DATA=... python -m scripts.segmenter`.

Each stage keeps its work in benchmarks/work/segmenter and goes on from there; delete that folder to start afresh.
"""

from pathlib import Path

import numpy as np

from clausewise.text import segmenter
from scripts.segmenter import english, multilingual, teaching
from scripts.segmenter.sources import WORK

PACKAGE = Path(segmenter.__file__).parent

WORK.mkdir(parents=True, exist_ok=True)
taught = teaching.english()
np.savez_compressed(PACKAGE / "learned-3-multilingual.npz", **multilingual.train(taught, teaching.foreign))
np.savez_compressed(PACKAGE / "learned-3-english.npz", **english.train(taught))
