"""The peers of `benchmarks.speed`, each written as the transformers library's guides write it. One runs a process."""

import argparse
import json
import tempfile
from pathlib import Path


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def train(arguments):
    import transformers

    rows = rows_of(arguments.data)
    classes = sorted({row["label"] for row in rows})
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        arguments.model, id2label=dict(enumerate(classes))
    )
    dataset = [{**tokenizer(row["text"], truncation=True), "label": classes.index(row["label"])} for row in rows]
    with tempfile.TemporaryDirectory() as scratch:
        settings = transformers.TrainingArguments(
            scratch,
            num_train_epochs=arguments.epochs,
            use_cpu=True,
            disable_tqdm=True,
            per_device_train_batch_size=32,
            train_sampling_strategy="group_by_length",
            bf16=arguments.bf16,
        )
        trainer = transformers.Trainer(model, settings, train_dataset=dataset, processing_class=tokenizer)
        trainer.train()
        trainer.save_model(arguments.output)


def answer(arguments):
    import transformers

    print(transformers.pipeline("text-classification", arguments.model, device="cpu")(arguments.data))


def ours(arguments):
    from clausewise import TextClassifier

    print(TextClassifier.load(arguments.model).predict([arguments.data]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["train", "answer", "ours"])
    parser.add_argument("model")
    parser.add_argument("data", help="a file of rows to train on, or a text")
    parser.add_argument("--output")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--bf16", action="store_true")
    arguments = parser.parse_args()
    {"train": train, "answer": answer, "ours": ours}[arguments.step](arguments)


if __name__ == "__main__":
    main()
