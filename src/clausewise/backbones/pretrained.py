"""Reading a Hugging Face model and its tokenizer from a local folder."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, normalizers
from transformers import (
    MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    MODEL_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from clausewise.backbones import hub
from clausewise.backbones.base import Backbone, tensors_of
from clausewise.backbones.kernels import speed_up
from clausewise.backbones.numbers import USUAL_WINDOW
from clausewise.backbones.sentence_modules import read_text_settings
from clausewise.core.errors import InputError
from clausewise.core.memory import needing_memory
from clausewise.model.engine.weights import FOLDER, Stored, Weights
from clausewise.model.tokens import ChunkTokenizer

LONGEST_WINDOW = 8192
"""Of a fine-tuned classifier, which reads a text whole as it was trained to."""
_CLASSES = {AutoModel: MODEL_MAPPING, AutoModelForSequenceClassification: MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING}


@contextmanager
def reading(title: str) -> Iterator[None]:
    """Call transformers quietly, and report its failures as the user's to mend."""
    try:
        with hub.quiet(), needing_memory(f"to open {title}"):
            yield
    except MemoryError:
        raise
    except Exception as error:  # A faulty config.json fails in any way at all.
        first, _, rest = str(error).strip().partition("\n")
        reason = " ".join([first, *rest.strip().splitlines()[:1]]) if first.endswith(":") else first
        raise InputError(f"{title} could not be read by the transformers library: {reason}") from error


def read_config(folder: Stored, title: str) -> Any:
    """The model's configuration."""
    with reading(title):
        if isinstance(folder, Weights):
            return AutoConfig.for_model(**copy.deepcopy(folder.config or {}))
        return AutoConfig.from_pretrained(folder, trust_remote_code=False)


def saved_encoder(saved: Stored) -> tuple[Stored, Any, str]:
    """Where the encoder of a saved model is, its configuration, and its name in messages."""
    source, title = (saved, "The model") if isinstance(saved, Weights) else (saved / FOLDER, str(saved / FOLDER))
    return source, read_config(source, title), title


def read_model(auto_class: Any, folder: Stored, config: Any, title: str, attention: str | None) -> Any:
    """The model in fp32. Weights that the folder lacks would be random, so that is refused."""
    with reading(title):
        source: dict[str, Any] = {"pretrained_model_name_or_path": folder, "use_safetensors": True}
        if isinstance(folder, Weights):  # Only a model's own class takes tensors.
            auto_class = _CLASSES[auto_class][type(config)]
            source = {"pretrained_model_name_or_path": None, "state_dict": tensors_of(folder)}
        model, found = auto_class.from_pretrained(
            **source,
            config=config,
            dtype=torch.float32,
            attn_implementation=attention,
            trust_remote_code=False,
            output_loading_info=True,
        )
    # A bare encoder's pooler is never used.
    missing = sorted(name for name in found["missing_keys"] if not name.startswith("pooler."))
    if missing:
        raise InputError(f"{title} lacks some of its weights, such as {missing[0]}. Download or save it again.")
    # transformers leaves the weights mapped to their file, where overwriting it would change them.
    for tensor in (*model.parameters(), *model.buffers()):
        tensor.data = tensor.data.clone()
    if getattr(model.config, "use_cache", False):
        model.config.use_cache = False  # Keys and values are kept only for generating.
    speed_up(model)
    return model.eval()


def read_tokenizer(
    folder: Path, model: Any, title: str, max_length: int | None = None, widest: int = USUAL_WINDOW
) -> ChunkTokenizer:
    """The model's tokenizer, with the window that its position table allows."""
    with reading(f"The tokenizer of {title}"):
        try:
            loaded = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        except (ValueError, ImportError):
            _check_sentencepiece(folder)
            raise
        tokenizer = Tokenizer.from_str(loaded.backend_tokenizer.to_str())
    tokenizer.no_padding()
    if read_text_settings(folder).do_lower_case:
        own: Any = tokenizer.normalizer
        tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), *([own] if own else [])])
    probe = tokenizer.encode("a")
    content = [place for place, sequence in enumerate(probe.sequence_ids) if sequence is not None]
    positions = positions_of(model.config)
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:  # RoBERTa's positions start after its padding index.
        positions -= getattr(table, "padding_idx") + 1  # noqa: B009
    # A GPT-style classifier finds a text's end by the padding id in its configuration, so that one comes first.
    suffix = probe.ids[content[-1] + 1 :]
    spare = [token for token in (loaded.pad_token_id, loaded.eos_token_id, 0, 1) if token not in suffix]
    known = (getattr(model.config, "pad_token_id", None), *spare)
    pad_id = next(token for token in known if isinstance(token, int) and token >= 0)
    return ChunkTokenizer(
        tokenizer,
        pad_id=pad_id,
        unknown_id=pad_id if loaded.unk_token_id is None else loaded.unk_token_id,
        prefix=probe.ids[: content[0]],
        suffix=suffix,
        window=min(positions, widest),
        max_length=max_length,
    )


def positions_of(config: Any) -> int:
    """The size of the position table. A model without one gets the usual window."""
    positions = getattr(config, "max_position_embeddings", None) or 0
    return positions if positions > 0 else USUAL_WINDOW


def _check_sentencepiece(folder: Path) -> None:
    """transformers takes a file that it cannot parse for tiktoken's, and asks for that library."""
    from sentencepiece import SentencePieceProcessor

    for file in folder.glob("*.model"):
        try:
            SentencePieceProcessor(model_proto=file.read_bytes())
        except RuntimeError as error:
            raise ValueError(f"{file.name} is not a valid SentencePiece file") from error


def check_padding(backbone: Backbone) -> None:
    """Refuse a model, such as XLNet or ConvBERT, whose result for a text would depend on the others in its batch."""
    ids, mask = backbone.inputs(["a short text", "a much longer text " * 4])
    length = int(mask[0].sum())
    with torch.no_grad():
        padded, bare = backbone(ids[:1], mask[:1]), backbone(ids[:1, :length], mask[:1, :length])
    if (padded - bare).norm() > 1e-3 * bare.norm():
        raise InputError(f"Padding changes the results of {backbone.title}, so it cannot be used. Choose another.")
