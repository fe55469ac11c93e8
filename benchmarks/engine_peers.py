"""The engines of `benchmarks.engines`, all on one of our saved models.

`python -m benchmarks.engine_peers MODEL TEXTS` writes each peer's own form of the model beside it. Each
function in ENGINES takes the model's folder and a `Tuning`, and gives a function from texts to probabilities.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from clausewise.core.arrays import softmax
from clausewise.model.batching import by_length
from clausewise.model.engine.runtime import cores, onnxruntime

CALIBRATION_TEXTS = 200


class Tuning(NamedTuple):
    """The tokens in a batch of texts sorted by length, and how many batches share the cores at a time."""

    tokens: int
    streams: int


TUNINGS = [Tuning(tokens, streams) for tokens in (512, 2048) for streams in dict.fromkeys([1, cores()])]


def openvino():
    sys.modules["openvino_telemetry"] = None  # It and NNCF then use their stub, which sends nothing.
    import openvino

    return openvino


def converted(model, name):
    return Path(f"{model}-peers") / name


def stored_head(model):
    """The weight and the bias, with the temperature applied."""
    temperature = json.loads((model / "clausewise.json").read_bytes())["temperature"]
    return {name: values / temperature for name, values in load_file(model / "head.safetensors").items()}


def read_head(model):
    head = stored_head(model)
    return lambda vectors: softmax(np.einsum("nd,cd->nc", vectors, head["weight"]) + head["bias"])


def padded(rows):
    ids = np.zeros((len(rows), max(map(len, rows))), dtype=np.int64)
    for place, row in zip(ids, rows, strict=True):
        place[: len(row)] = row
    return {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64)}


def in_batches(model, tuning, run):
    """`run` gives the mean state of each list of token ids."""
    tokenizer, head = Tokenizer.from_file(str(model / "tokenizer.json")), read_head(model)
    pool = ThreadPoolExecutor(tuning.streams)
    run([tokenizer.encode("").ids])  # OpenVINO's bindings can deadlock if two threads make the first call.

    def predict(texts):
        rows = [each.ids for each in tokenizer.encode_batch_fast(texts)]
        batches = list(by_length([*map(len, rows)], tuning.tokens))
        vectors = np.vstack(list(pool.map(lambda batch: run([rows[row] for row in batch]), batches)))
        return head(vectors[np.argsort(np.concatenate(batches))])

    return predict


def with_openvino(file, precision, model, tuning):
    settings = {"INFERENCE_PRECISION_HINT": precision, "NUM_STREAMS": tuning.streams, "INFERENCE_NUM_THREADS": cores()}
    compiled = openvino().Core().compile_model(converted(model, file), "CPU", settings)
    idle = [compiled.create_infer_request() for _ in range(tuning.streams)]

    def run(rows):
        request = idle.pop()
        request.start_async(padded(rows))
        request.wait()
        vectors = request.get_output_tensor().data.copy()
        idle.append(request)
        return vectors

    return in_batches(model, tuning, run)


def with_onnxruntime(file, model, tuning):
    options = onnxruntime().SessionOptions()
    options.intra_op_num_threads = cores() // tuning.streams
    session = onnxruntime().InferenceSession(
        converted(model, file), options, disabled_optimizers=["SkipLayerNormFusion"]
    )
    return in_batches(model, tuning, lambda rows: session.run(["vectors"], padded(rows))[0])


def with_ctranslate2(model, tuning):
    sys.modules["torch"] = sys.modules["transformers"] = None  # Only its converters need them, and they take memory.
    import ctranslate2

    threads = {"inter_threads": tuning.streams, "intra_threads": cores() // tuning.streams}
    encoder = ctranslate2.Encoder(str(converted(model, "ctranslate2")), compute_type="int8", **threads)

    def run(rows):
        states = np.array(encoder.forward_batch(rows).last_hidden_state)
        return np.stack([own[: len(row)].mean(0) for own, row in zip(states, rows, strict=True)])

    return in_batches(model, tuning, run)


def with_pipeline(model, _):
    """As its guide has it: batches of 32, in the order given."""
    import transformers

    from benchmarks.explain_adapters import MeanPooledForSequenceClassification

    network = MeanPooledForSequenceClassification(model).eval()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(model / "tokenizer.json"), pad_token="[PAD]")
    classify = transformers.pipeline("text-classification", network, tokenizer=tokenizer, device="cpu")

    def predict(texts):
        answers = classify(texts, batch_size=32, top_k=None)
        by_label = (sorted(row, key=lambda each: network.config.label2id[each["label"]]) for row in answers)
        return np.array([[each["score"] for each in row] for row in by_label])

    return predict


def ours(model, _, *, fast=False, export=None):
    from clausewise import TextClassifier

    return TextClassifier.load(converted(model, export) if export else model, device="cpu", fast=fast).predict_proba


ENGINES = {
    "fast": partial(ours, fast=True),
    "exact": ours,
    "export": partial(ours, export="onnx-int8"),
    "openvino fp32": partial(with_openvino, "fp32.xml", "f32"),
    "openvino bf16": partial(with_openvino, "fp32.xml", "bf16"),
    "openvino int8": partial(with_openvino, "int8.xml", "f32"),
    "onnxruntime fp32": partial(with_onnxruntime, "onnx/model.onnx"),
    "onnxruntime int8": partial(with_onnxruntime, "dynamic.onnx"),
    "ctranslate2": with_ctranslate2,
    "pipeline": with_pipeline,
}


def convert(model, texts):
    """`texts` set the scales of our int8 export and of OpenVINO's."""
    ov = openvino()
    onnxruntime()
    import nncf
    import torch
    import transformers
    from ctranslate2.converters import TransformersConverter
    from onnxruntime.quantization import quantize_dynamic

    from clausewise import TextClassifier

    class MeanPooled(torch.nn.Module):
        def __init__(self, encoder):
            super().__init__()
            self.encoder = encoder

        def forward(self, input_ids, attention_mask):
            states = self.encoder(input_ids, attention_mask=attention_mask)[0]
            return (states * attention_mask[..., None]).sum(1) / attention_mask.sum(1, keepdim=True)

    classifier = TextClassifier.load(model)
    for format in ("onnx", "onnx-int8"):
        classifier.export(converted(model, format), format, texts=texts[:64], force=True)
    options = {"op_types_to_quantize": ["MatMul"], "per_channel": True, "reduce_range": True}
    quantize_dynamic(converted(model, "onnx/model.onnx"), converted(model, "dynamic.onnx"), **options)

    encoder, plain = transformers.AutoModel.from_pretrained(model / "encoder").eval(), converted(model, "transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(classifier.training_["backbone"]["name"])
    encoder.save_pretrained(plain)
    tokenizer.save_pretrained(plain)
    TransformersConverter(str(plain)).convert(str(converted(model, "ctranslate2")), quantization="int8", force=True)

    rows = tokenizer(texts, truncation=True)["input_ids"]
    example = {name: torch.from_numpy(values) for name, values in padded(rows[:3]).items()}
    graph = ov.convert_model(MeanPooled(encoder), example_input=example)
    ov.save_model(graph, converted(model, "fp32.xml"), compress_to_fp16=False)
    samples = nncf.Dataset([padded([row]) for row in rows])
    quantised = nncf.quantize(graph, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(rows))
    ov.save_model(quantised, converted(model, "int8.xml"), compress_to_fp16=False)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_bytes()))
