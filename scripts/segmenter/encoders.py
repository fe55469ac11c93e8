"""What the students take from pretrained encoders: the pieces of words, and a vector for each."""

from functools import cache
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from sentencepiece import sentencepiece_model_pb2

from clausewise.text.segmenter.any_script import Vocabulary
from scripts.segmenter.sources import WORK

TEACHER, ALIGNED = "FacebookAI/xlm-roberta-base", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""They have the same pieces. The first knows more of grammar, and the second which pieces translate each other."""
WIDTH = 224


@cache
def piece_model():
    """The encoders' SentencePiece model, changed so that the pieces of a text add up to exactly that text."""
    model = sentencepiece_model_pb2.ModelProto.FromString(
        Path(hf_hub_download(ALIGNED, "sentencepiece.bpe.model")).read_bytes()
    )
    model.normalizer_spec.Clear()
    model.normalizer_spec.add_dummy_prefix = False
    for piece in model.pieces:
        piece.score = round(piece.score * 8) / 8  # This compresses far better.
    return model.SerializeToString()


@cache
def vocabulary():
    return Vocabulary(piece_model())


def piece_vectors():
    """(pieces, 2 * WIDTH): the main directions of both encoders' tables, the aligned one first."""
    path = WORK / "pieces.pt"
    if not path.exists():
        torch.save(torch.cat([_main_directions(ALIGNED), _main_directions(TEACHER)], 1), path)
    return torch.load(path)


def _main_directions(encoder):
    with safe_open(hf_hub_download(encoder, "model.safetensors"), "pt") as file:
        (name,) = (name for name in file.keys() if name.endswith("word_embeddings.weight"))  # noqa: SIM118
        table = file.get_tensor(name)[1 : 1 + len(vocabulary().pieces)]  # The encoders number the pieces from 1.
    table = torch.nn.functional.normalize(table - table.mean(0))
    sizes, directions = torch.linalg.eigh(table[::8].T @ table[::8])
    found = table @ (directions[:, -WIDTH:] / sizes[-WIDTH:] ** 0.25)
    return (found / found.std()).bfloat16()
