"""Other columns beside the text, through the command line and Python."""

import csv
import json
import pickle
import random
import re
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
import tiny
from safetensors.numpy import load_file
from scipy.special import logit
from sklearn.metrics import log_loss
from tokenizers import Tokenizer

import clausewise
from clausewise import TextClassifier
from clausewise.core.errors import DataWarning, InputError
from clausewise.data.amounts import read_amount
from clausewise.model.fast_promise import MOST_LOSS

BACKBONE = "textcnn:filters=12,embedding=16,learning_rate=0.005,vectors=none"
FEATURES = ["channel", "price", "created"]
FLAGS = [part for name in FEATURES for part in ("--feature", name)]


def tickets(count=400, seed=0):
    """Half of the texts decide their label. For the others the channel does, and a high price makes any row bad."""
    rng, rows = random.Random(seed), []
    for number, (text, label) in enumerate(zip(*tiny.reviews(count, seed), strict=True)):
        channel, price = rng.choice(["chat", "phone"]), round(rng.uniform(1, 100), 2)
        if number % 4 > 1:
            text, label = ", ".join(rng.sample(tiny.ASIDES, 3)), "good" if channel == "chat" else "bad"
        created = date(2024, 1, 1) + timedelta(days=rng.randrange(300))
        cells = {"channel": channel, "price": price, "created": str(created), "noise": rng.choice("abcdef")}
        text = f"{text} {seed}x{number}"
        rows.append({"id": f"T{number}", "body": text, **cells, "label": "bad" if price > 85 else label})
    return rows


def saved(rows, path, separator=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*rows[0]], delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    return path


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def fitted(rows, features=FEATURES, backbone=BACKBONE, **keywords):
    frame = pd.DataFrame(rows)
    model = TextClassifier(backbone, epochs=8)
    return model.fit(frame[["body", *features]], frame["label"], features=features or None, **keywords)


def changed(rows, **columns):
    """The rows with each of these columns computed from the row and its number."""
    return [row | {name: cell(row, at) for name, cell in columns.items()} for at, row in enumerate(rows)]


NEW = tickets(200, seed=1)
TABLE = pd.DataFrame(NEW)


@pytest.fixture(scope="module")
def model():
    return fitted(tickets())


@pytest.fixture(scope="module")
def text_alone():
    return fitted(tickets(), [])


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("features") / "model")
    return path


@pytest.fixture
def file(tmp_path):
    return saved(NEW, tmp_path / "new.csv")


def test_columns_tell_what_the_text_does_not(model, text_alone):
    assert model.score(TABLE, TABLE["label"]) > max(0.88, text_alone.score(TABLE, TABLE["label"]) + 0.12)
    assert model.features_ == FEATURES and model.text_columns_ == ["body"]
    assert model.describe()["features"] == {"channel": "category", "price": "number", "created": "date"}
    assert model.training_["column_gain"]["with_columns"] == model.training_["held_out_accuracy"]


def test_the_command_trains_the_same_model(model, cli, tmp_path, file):
    rows = saved(tickets(), tmp_path / "rows.csv")
    code, out, _ = cli("train", rows, "-o", tmp_path / "m", "--backbone", BACKBONE, "--epochs", 8, *FLAGS)
    assert code == 0 and "From the text alone" in out
    said = [row["probabilities"]["good"] for row in lines(cli("predict", tmp_path / "m", file)[1])]
    assert said == pytest.approx(model.predict_proba(TABLE)[:, 1], abs=1e-5)


def test_useless_columns_change_nothing(text_alone):
    model = fitted(tickets(), ["noise", "created"])
    assert np.array_equal(model.predict_proba(TABLE), text_alone.predict_proba(TABLE))
    assert any("nothing is added to the text by 'noise' and 'created'" in note for note in model.notes_)


def test_a_column_that_only_repeats_the_text_is_not_counted_twice():
    def rows(seed):
        texts, labels = tiny.reviews(600, seed, noise=0.2)
        moods = (tiny.topics(text)[0] for text in texts)
        return [
            {"body": f"{t} {seed}x{at}", "mood": m, "label": y}
            for at, (t, m, y) in enumerate(zip(texts, moods, labels, strict=True))
        ]

    new = pd.DataFrame(rows(1))
    losses = [log_loss(new["label"], fitted(rows(0), own).predict_proba(new)) for own in (["mood"], [])]
    assert losses[0] < losses[1] + 0.01


def test_a_column_decides_between_copies_of_one_text():
    rows = changed(tickets(), body=lambda row, at: "please help" if at % 4 > 1 else row["body"])
    asked = [{"body": "please help", "channel": channel} for channel in ("chat", "phone")]
    assert fitted(rows, ["channel"]).predict(asked).tolist() == ["good", "bad"]


def test_few_rows_are_weighed_out_of_fold():
    model = fitted(tickets(80), ["channel"])
    assert model.training_["validation_rows"] == 0
    assert model.score(TABLE, TABLE["label"]) > fitted(tickets(80), []).score(TABLE, TABLE["label"]) + 0.08


def test_a_curve_is_smooth_and_codes_are_not(model):
    def scores(model, name, cells):
        return [each.features[name] for each in model.explain([NEW[2] | {name: cell} for cell in cells], label="bad")]

    cheap, dear = scores(model, "price", range(5, 75, 3)), scores(model, "price", [95])
    assert np.abs(np.diff(cheap)).max() < (dear[0] - max(cheap)) / 5
    rows = changed(tickets(), shop=lambda row, at: 2 * (at % 5) + (row["channel"] == "phone"))
    assert np.sign(np.diff(scores(fitted(rows, ["shop"]), "shop", range(10)))).tolist() == [1, -1] * 4 + [1]


def test_weekdays_and_recurring_blanks_count():
    def rows(seed):
        late = changed(tickets(600, seed), price=lambda row, at: None if at % 5 == 0 else row["price"])
        is_bad = lambda row: row["price"] is None or date.fromisoformat(row["created"]).weekday() > 4  # noqa: E731
        return changed(late, label=lambda row, _: "bad" if is_bad(row) else "good")

    later = pd.DataFrame(changed(rows(1), created=lambda row, _: date.fromisoformat(row["created"]) + timedelta(700)))
    assert fitted(rows(0), ["price", "created"]).score(later, later["label"]) > 0.97


@pytest.mark.parametrize(
    "spelling",
    [
        {"price": lambda row, _: str(row["price"]).replace(".", ",")},
        {"price": lambda row, _: f" ${row['price']:.2f}"},
        {"price": lambda row, _: f"{row['price']:.2f} €".replace(".", ",")},
        {"channel": lambda row, _: f" {row['channel'].upper()}."},
        {"created": lambda row, _: date.fromisoformat(row["created"]).strftime("%d.%m.%Y 09:30")},
        {"created": lambda row, _: date.fromisoformat(row["created"]).strftime("%b %d, %Y")},
    ],
)
def test_cells_as_people_save_them_give_the_same_model(model, spelling, tmp_path):
    data = clausewise.read(saved(changed(tickets(), **spelling), tmp_path / "rows.csv", ";"), features=FEATURES)
    other = TextClassifier(BACKBONE, epochs=8).fit(data.texts, data.labels)
    assert other.predictor_.features.columns[2].knots == model.predictor_.features.columns[2].knots
    assert other.predict_proba(TABLE) == pytest.approx(model.predict_proba(TABLE))
    assert model.predict_proba(changed(NEW, **spelling)) == pytest.approx(model.predict_proba(TABLE))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("1 234,5", 1234.5), ("1'234", 1234), ("12,34,567", 1234567), ("-$3", -3), ("$-3", -3), ("\u22127", -7)],
        *[("0,125", 0.125), (".5", 0.5), ("4/5", 4), ("★★★", 3), ("12.5 kg", 12.5), ("1.5E+3", 1500), (True, 1)],
        *[("1.2.10", None), ("12k", None), ("10-20", None), ("inf", None), ("1e999", None), ("1,2,3", None)],
    ],
)
def test_numbers_are_read_as_written(cell, value):
    amount = read_amount(cell)
    assert (amount and amount.value) == value


def test_blanks_and_values_never_seen_say_nothing(model):
    rows = [
        {"body": "we took the bus", "channel": channel, "price": price, "created": None}
        for channel, price in [("fax", "n/a"), (None, None), ("chat", 1e9), ("chat", 100)]
    ]
    unseen, blank, beyond, last = model.explain(rows)
    assert unseen.features == blank.features == dict.fromkeys(FEATURES, 0)
    assert beyond.features == last.features and beyond.confidence == last.confidence


def test_yes_and_no_are_one_in_any_spelling():
    def flagged(rows, yes, no):
        return changed(rows, channel=lambda row, _: yes if row["channel"] == "chat" else no)

    for trained in ((True, False), (1, 0)):
        model = fitted(flagged(tickets(), *trained), ["channel"])
        first, *others = (
            model.predict_proba(flagged(NEW, *each)) for each in (trained, ("Yes", "no"), ("WAHR", "FALSCH"))
        )
        assert all(np.array_equal(first, other) for other in others)


def test_a_renamed_category_gets_a_warning(model, cli, folder, file, tmp_path):
    rows = changed(NEW, channel=lambda row, _: row["channel"].replace("phone", "Call"))
    with pytest.warns(DataWarning, match="'channel' has a value that the model does not know, such as 'Call'"):
        model.predict(rows)
    for command in ("predict", "evaluate", "summarize"):
        assert "'Call'" in cli(command, folder, saved(rows, tmp_path / "renamed.csv"))[2]
    assert "does not know" not in cli("predict", folder, file)[2]


def test_a_recurring_word_among_numbers_is_a_value():
    rows = changed(tickets(), price=lambda row, _: "over 85" if row["price"] > 85 else row["price"])
    assert fitted(rows).explain([NEW[2] | {"price": "Over 85"}], label="bad")[0].features["price"] > 1


def test_dates_are_read_in_the_order_of_the_training_rows():
    model = fitted(changed(tickets(), created=lambda row, _: date.fromisoformat(row["created"]).strftime("%m/%d/%Y")))
    (text,) = clausewise.read([NEW[0] | {"created": "03/04/2024"}], label="label", features=FEATURES).texts
    assert model.predictor_.features.read([text])[2] == [date(2024, 3, 4)]
    with pytest.raises(InputError, match="'25/04/2024', which cannot have the month first, as the training rows do"):
        model.predict([NEW[0] | {"created": "25/04/2024"}])


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({"price": "cheap"}, "new.csv, row 3, column 'price': 'cheap' is not a number"),
        ({"created": "soon"}, "new.csv, row 3, column 'created': 'soon' is not a date"),
        ({"created": "03/04/2024"}, "dates of the column 'created' are ambiguous"),
    ],
)
def test_a_bad_cell_is_named(cli, folder, tmp_path, cells, words):
    file = saved([*NEW[:2], NEW[2] | cells, *NEW[3:]], tmp_path / "new.csv")
    for command in (["predict", folder, file], ["train", file, "-o", tmp_path / "m", "--backbone", BACKBONE, *FLAGS]):
        code, _, errors = cli(*command)
        assert code == 2 and words in " ".join(errors.split())


@pytest.mark.parametrize("command", ["predict", "explain", "evaluate", "suggest", "summarize", "calibrate", "export"])
def test_a_missing_column_is_named(cli, folder, tmp_path, command):
    file = saved(TABLE.drop(columns="price").to_dict("records"), tmp_path / "new.csv")
    code, _, errors = cli(
        command, folder, file, *(["-o", tmp_path / "out"] if command in ("calibrate", "export") else [])
    )
    assert code == 2 and "lacks 'price'" in " ".join(errors.split())


@pytest.mark.parametrize("method", ["predict", "predict_rows", "predict_clauses", "explain", "suggest", "summarize"])
def test_texts_alone_are_refused(model, method):
    with pytest.raises(InputError, match="reads 'channel', 'price' and 'created' beside the text"):
        getattr(model, method)(TABLE["body"])


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (lambda row, _: row["id"], "'extra' is an id"),
        (lambda _, at: 1000 + at, "'extra' is an id"),
        (lambda row, _: row["body"], "'extra' holds texts"),
        (lambda row, _: [row["channel"]], "is not one value"),
    ],
)
def test_what_cannot_be_a_feature_is_refused(cell, words):
    with pytest.raises(InputError, match=words):
        fitted(changed(tickets(), extra=cell), ["extra"])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--feature", "colour"], "no column 'colour'. Give --feature"),
        (["--feature", "label", "--label", "label"], "both the label and a feature"),
        (["--feature", "label"], "the label"),
        (["--feature", "price", "--classes", "good,bad,ugly"], "--feature cannot apply"),
    ],
)
def test_a_wrong_flag_is_refused(cli, file, tmp_path, flags, words):
    code, _, errors = cli("train", file, "-o", tmp_path / "m", "--backbone", BACKBONE, *flags)
    assert code == 2 and words in " ".join(errors.split())


def test_a_column_that_gives_the_label_away_is_named(model):
    rows = changed(tickets(), refund=lambda row, _: row["price"] if row["label"] == "bad" else None)
    with pytest.warns(DataWarning, match="The column 'refund' gives the label away"):
        fitted(rows, ["channel", "refund"])
    assert not any("away" in note for note in model.notes_)


def test_a_saved_model_holds_no_text_and_no_rare_cell(tmp_path):
    rows = tickets()
    for row, channel in zip(rows, ["jane roe", *[rows[2]["body"]] * 4], strict=False):
        row["channel"] = channel
    fitted(rows).save(tmp_path / "m")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "m").iterdir()).decode(errors="ignore")
    assert "phone" in stored and "jane" not in stored and not any(row["body"] in stored for row in rows)


def test_a_model_is_the_same_once_saved_or_pickled(model, folder):
    for other in (TextClassifier.load(folder), pickle.loads(pickle.dumps(model))):
        assert other.predict_proba(TABLE) == pytest.approx(model.predict_proba(TABLE), abs=1e-5)


def test_scores_add_up_to_the_prediction(model, text_alone):
    for explanation in model.explain(NEW[:8], method="shapley"):
        parts = [explanation.baseline, *(span.score for span in explanation.spans), *explanation.features.values()]
        assert sum(parts) == pytest.approx(explanation.confidence, abs=1e-5)
    chat, phone = (model.explain([NEW[2] | {"channel": each}], label="good")[0] for each in ("chat", "phone"))
    assert chat.spans == phone.spans and chat.features["channel"] > 0 > phone.features["channel"]
    assert logit(model.predict_proba([NEW[2] | {"channel": each} for each in ("chat", "phone")])[:, 1]) @ [1, -1] == (
        pytest.approx(chat.features["channel"] - phone.features["channel"], abs=1e-4)
    )
    assert "features" not in text_alone.explain(["dull"])[0].to_dict()


def test_explanations_show_the_columns(cli, folder, tmp_path, monkeypatch):
    file = saved([NEW[2] | {"channel": "<b>fax"}, NEW[3]], tmp_path / "new.csv")
    assert [*lines(cli("explain", folder, file)[1])[0]["features"]] == FEATURES
    for name in ("e.html", "e.csv"):
        assert cli("explain", folder, file, "-o", tmp_path / name)[0] == 0
    assert "channel: &lt;b&gt;fax" in (tmp_path / "e.html").read_text(encoding="utf-8")
    assert "features.price" in pd.read_csv(tmp_path / "e.csv")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "column channel: <b>fax" in re.sub("\x1b.*?m", "", cli("explain", folder, file)[1])


def test_clauses_are_labelled_by_their_text_alone(model):
    chat, phone = model.predict_clauses([NEW[2] | {"channel": each, "price": 10} for each in ("chat", "phone")])
    assert (chat["prediction"], phone["prediction"]) == ("good", "bad") and chat["spans"] == phone["spans"]


def test_every_analysis_reads_the_columns(model, text_alone, folder, file, cli, tmp_path):
    predicted = model.predict(TABLE)
    assert [row["prediction"] for row in model.predict_stream(clausewise.stream(file))] == predicted.tolist()
    scores = json.loads(cli("evaluate", folder, file, "--json")[1])
    assert scores["accuracy"] == np.mean(predicted == TABLE["label"])
    assert text_alone.evaluate(TABLE, TABLE["label"], against=model)["against"]["accuracy"] == scores["accuracy"]
    assert cli("evaluate", folder, file, "--explanations", "-o", tmp_path / "r.html")[0] == 0
    assert "channel: chat" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(row["guess"] == predicted[row["row"] - 1] for row in model.suggest(TABLE, 30))
    summary = json.loads(cli("summarize", folder, file, "--json")[1])
    assert summary["classes"]["good"]["predicted"] == np.sum(predicted == "good")


def test_audit_judges_with_the_columns(cli, file):
    def disputed(*flags):
        return sum(
            row["suggested"] != row["label"] for row in lines(cli("audit", file, "--backbone", BACKBONE, *flags)[1])
        )

    assert 2 * disputed(*FLAGS) < disputed()


def test_calibrating_keeps_the_columns(model):
    tuned = model.calibrate(TABLE, TABLE["label"])
    assert tuned.predict(TABLE).tolist() == model.predict(TABLE).tolist()
    assert tuned.training_["held_out_accuracy"] == model.score(TABLE, TABLE["label"])


def test_a_correction_holds_with_its_columns(model):
    row = NEW[2] | {"body": "the music was lovely", "channel": "chat", "price": 5}
    newer = model.update([row, row | {"body": "where is my parcel"}], ["bad", "question"])
    assert newer.training_["update"]["trained"] == "head" and newer.predict([row]).tolist() == ["bad"]
    assert newer.explain([row], label="bad")[0].features["channel"] < 0
    assert newer.score(TABLE, TABLE["label"]) > 0.8


def test_training_on_learns_new_values_and_columns(model, text_alone):
    rows = pd.DataFrame(changed(tickets(400, 2), channel=lambda row, _: row["channel"].replace("phone", "fax")))
    newer = model.update(rows, rows["label"])
    for channel in ("fax", "phone"):
        assert newer.explain([NEW[2] | {"channel": channel}], label="bad")[0].features["channel"] > 0.3
    rows = pd.DataFrame(tickets())
    wider = text_alone.update(rows, rows["label"], features=["channel", "price"])
    assert wider.features_ == ["channel", "price"] and wider.score(TABLE, TABLE["label"]) > 0.85


def test_marks_and_ignored_phrases_keep_the_columns():
    rows = pd.DataFrame(changed(tickets(), body=lambda row, _: f"{row['body']} Sent by me"))
    marks = [[word for word in (*tiny.GOOD, *tiny.BAD) if word in text] for text in rows["body"]]
    model = TextClassifier(BACKBONE, epochs=8, ignore="Sent by me")
    model.fit(
        rows[["body", *FEATURES]], rows["label"], (TABLE[:60], TABLE["label"][:60]), rationales=marks, features=FEATURES
    )
    assert model.training_["marked_rows"] and model.score(TABLE[60:], TABLE["label"][60:]) > 0.85


def test_each_label_of_several_gets_its_own_offset():
    def tagged(rows):
        return changed(
            rows,
            label=lambda row, _: (
                [word for word in ("bus", "friday") if word in row["body"]] + ["dear"] * (row["price"] > 60)
            ),
        )

    model = fitted(tagged(tickets()))
    assert model.evaluate(NEW, [row["label"] for row in tagged(NEW)])["per_class"]["dear"]["f1"] > 0.9
    assert model.explain(NEW[:1], label="bus")[0].features["price"] == 0


def test_each_label_column_gets_its_own_offset():
    def table(rows):
        size = lambda row, at: None if at % 9 == 0 else "large" if row["price"] > 50 else "small"  # noqa: E731
        return pd.DataFrame(changed(rows, size=size))

    rows, new = table(tickets()), table(NEW).dropna()
    with pytest.warns(DataWarning, match="'price' gives the label 'size: large' and 'size: small' away"):
        model = TextClassifier(BACKBONE, epochs=8).fit(
            rows[["body", *FEATURES]], rows[["label", "size"]], features=FEATURES
        )
    asked = new[:6].assign(body="where is my parcel", label="question")
    for each in (model, model.update(asked, asked[["label", "size"]])):
        assert (np.array(each.predict(new).tolist()) == new[["label", "size"]]).mean().min() > 0.8


@pytest.mark.slow
def test_fast_is_checked_with_the_columns(backbone, tmp_path):
    fitted(tickets(1200), backbone=backbone("bert")).save(tmp_path / "m")
    exact, fast = (TextClassifier.load(tmp_path / "m", fast=each) for each in (False, True))
    with pytest.warns(DataWarning, match="no early exits"):
        flipped = fast.predict(TABLE) != exact.predict(TABLE)
    assert exact.describe()["fast"] and np.mean(flipped * np.ptp(exact.predict_proba(TABLE), axis=1)) < MOST_LOSS
    assert fast.score(TABLE, TABLE["label"]) > 0.85


@pytest.mark.slow
def test_an_export_says_what_it_needs(model, folder, file, cli, tmp_path):
    import onnxruntime

    code, out, _ = cli("export", folder, file, "-o", tmp_path / "onnx")
    assert code == 0 and "needs the columns 'channel', 'price' and 'created'" in " ".join(out.split())
    exported = TextClassifier.load(tmp_path / "onnx")
    assert exported.predict_proba(TABLE) == pytest.approx(model.predict_proba(TABLE), abs=1e-4)

    tuned = exported.calibrate(TABLE, TABLE["label"])
    tuned.save(tmp_path / "tuned")
    channel = json.loads((tmp_path / "tuned" / "clausewise.json").read_text())["features"][0]
    offsets = load_file(tmp_path / "tuned" / "features.safetensors")["table"][[1 + channel["values"].index("chat")]]
    ids = np.array([Tokenizer.from_file(str(tmp_path / "tuned" / "tokenizer.json")).encode("we took the bus").ids])
    session = onnxruntime.InferenceSession(tmp_path / "tuned" / "model.onnx")
    (own,) = session.run(["probabilities"], {"input_ids": ids, "attention_mask": ids * 0 + 1, "offsets": offsets})
    row = {"body": "we took the bus", "channel": "chat", "price": None, "created": None}
    assert own == pytest.approx(tuned.predict_proba([row]), abs=1e-4)


def test_what_reads_texts_alone_refuses(folder, file, cli, tmp_path):
    for command in (
        ["export", folder, "-o", tmp_path / "out", "--format", "sentence-transformers"],
        ["label", file, "-o", tmp_path / "project", "--model", folder],
    ):
        code, _, errors = cli(*command)
        assert code == 2 and "also reads 'channel'" in " ".join(errors.split())
    data = clausewise.read(file, features="price")
    with pytest.raises(InputError, match="Leave out 'price'"):
        clausewise.compare(data.texts, data.labels)
    with pytest.raises(InputError, match="come without the features 'price'"):
        TextClassifier(BACKBONE).fit(TABLE["body"], TABLE["label"], features=["price"])
