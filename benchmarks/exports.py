"""The ONNX exports' own `probabilities` in ONNX Runtime and in OpenVINO, against those of the model."""

from functools import partial

import numpy as np
from tokenizers import Tokenizer

from benchmarks.common import Results, labelled, made_by, paragraphs, table, trained_model
from benchmarks.engine_peers import converted, openvino, padded
from benchmarks.pages import write_pages
from clausewise.model.engine.runtime import onnxruntime

BACKBONES, FORMATS, ROWS, BATCH = ("auto", "sanet", "textcnn"), ("onnx", "onnx-int8"), 128, 32


def in_onnxruntime(file):
    session = onnxruntime().InferenceSession(file)
    return lambda inputs: session.run(["probabilities"], inputs)[0]


def in_openvino(file):
    compiled = openvino().Core().compile_model(file, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda inputs: compiled(inputs)["probabilities"]


RUNTIMES = {"ONNX Runtime": in_onnxruntime, "OpenVINO": in_openvino}


def measure(backbone, format):
    from clausewise import TextClassifier

    source = trained_model("sst2", None, backbone)
    model, folder, texts = TextClassifier.load(source), converted(source, format), labelled("sst2", "dev", ROWS)[0]
    if not folder.exists():
        model.export(folder, format, texts=labelled("sst2", "train", 200)[0])
    rows = [each.ids for each in Tokenizer.from_file(str(folder / "tokenizer.json")).encode_batch(texts)]
    expected, found = model.predict_proba(texts), {}
    for name, start in RUNTIMES.items():
        run = start(folder / "model.onnx")
        together, alone = (
            np.vstack([run(padded(rows[first : first + size])) for first in range(0, ROWS, size)])
            for size in (BATCH, 1)
        )
        differences = (np.abs(together - other).max() for other in (expected, alone))
        agreement = np.mean(together.argmax(1) == expected.argmax(1))
        found[name] = [*(f"{each:.0e}".replace("0e+00", "0") for each in differences), f"{agreement:.1%}"]
    return found


def sections():
    runs = Results("exports").runs
    rows = [
        [*(f"`{part}`" for part in key.split()), name, *run[name]] for key, run in runs.items() for name in RUNTIMES
    ]
    header = ["Backbone", "Format", "Run by", "Largest difference", "Drift", "Same prediction"]
    yield "benchmarks/speed.md", "exports", paragraphs(table(header, rows), made_by("exports", runs.values()))


def main():
    for backbone in BACKBONES:
        for format in FORMATS:
            Results("exports").run(f"{backbone} {format}", partial(measure, backbone, format))
    write_pages()


if __name__ == "__main__":
    main()
