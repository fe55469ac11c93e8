"""What goes into a project, and what comes out."""

import json

import pytest

from clausewise import InputError, TextClassifier, read
from clausewise.data.dataset import ColumnTexts
from clausewise.labelling import source

TEXTS = ["the film was great", "the plot was dull", "the meal was awful", "the cast was superb"] * 3
TEXTS = [f"{text} on day {number}" for number, text in enumerate(TEXTS)]
LABELS = ["good", "bad", "bad", "good"] * 3


def table(**columns):
    return [dict(zip(["text", *columns], row, strict=True)) for row in zip(TEXTS, *columns.values(), strict=True)]


@pytest.mark.parametrize(
    ("rows", "options", "counts"),
    [
        (table(), {}, {}),
        (table(label=[""] * 12), {}, {}),
        (table(label=LABELS), {}, {"bad": 6, "good": 6}),
        (table(mood=LABELS), {}, {"bad": 6, "good": 6}),
        (table(Sentiment=["Good", " good", "bad", *[""] * 9], city=["Rome", "Oslo"] * 6), {}, {"bad": 1, "good": 2}),
        (table(label=LABELS), {"reading": {"label": ["None"]}}, {}),
        (table(shop=["Rome", "Oslo"] * 6, till=[*"abc"] * 4), {}, {}),
        (table(shop=["Rome", "Oslo"] * 6, till=[*"abc"] * 4), {"reading": {"label": "shop"}}, {"oslo": 6, "rome": 6}),
        (table(rating=[1, 5] * 6), {"classes": ["bug", "wish"]}, {"bug": 0, "wish": 0}),
        (table(label=LABELS), {"classes": ["good", "bad", "so-so"]}, {"good": 6, "bad": 6, "so-so": 0}),
        (table(label=["good;long", "bad;long", "good", ""] * 3), {}, {"bad": 3, "good": 6, "long": 6}),
    ],
)
def test_a_file_may_have_no_labels_some_or_all(serve, rows, options, counts):
    page = serve(rows, **{"classes": None} | options)
    assert {name.lower(): count for name, count in page.counts().items()} == counts
    assert page.get("state")["rows"] == 12


def test_a_column_that_might_hold_labels_is_named(serve):
    (note,) = serve(table(shop=["Rome", "Oslo"] * 6, till=[*"abc"] * 4), classes=None).get("state")["notes"]
    assert "No labels were read" in note
    assert "'shop'" in note


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl"])
@pytest.mark.parametrize("column", ["text", "review"])
def test_train_reads_the_export_with_its_marks(serve, kind, column):
    texts = [
        "@ann 👍🏽 it rained,\r\nthe film was great",
        "=1+1 the plot was dull",
        "no label",
        "",
        "the meal was awful",
    ]
    rows = [{"id": f"00{at}", column: text, "city": "Oslo"} for at, text in enumerate(texts)]
    page = serve(rows, classes=["+good", "bad, sadly"], name="texts.jsonl")
    page.label(0, "+good", marks=[[texts[0].index("the film"), len(texts[0])]])
    page.label(1, "bad, sadly")
    page.label(4, "bad, sadly", marks=[[0, 8], [13, 18]])
    data = read(page.exported(kind))
    assert (data.labels, data.unlabelled, data.texts[1]) == (["+good", *["bad, sadly"] * 2], ["no label"], texts[1])
    quotes = [
        [text[slice(*span)] for span in own or ()]
        for text, own in zip(data.texts, data.spans("rationales"), strict=True)
    ]
    assert quotes == [["the film was great"], [], ["the meal", "awful"]]
    assert [*data.records[1]] == ["id", column, "city", "label", "rationales", "row", "labelled_how"]
    assert (data.records[2]["id"], data.records[2]["labelled_how"]) == ("004", "one by one")
    if kind == "csv":
        assert "'=1+1" in page.exported(kind).read_text(encoding="utf-8-sig")


def test_the_files_labels_and_marks_are_kept_beside_corrections(serve):
    page = serve(table(label=LABELS, Rationale=["great", *[""] * 11]), classes=None)
    page.label(1, "good")
    first, second = map(json.loads, page.exported().read_text().splitlines()[:2])
    assert (first["rationales"], first["labelled_how"]) == ([{"start": 13, "end": 18, "text": "great"}], "in the file")
    assert (second["input_label"], second["label"]) == ("bad", "good")
    assert read(page.exported()).labels[:2] == ["good", "good"]


def test_joined_columns_and_several_labels_read_again(serve):
    rows = [{"a": "so dull", "b": text} for text in TEXTS]
    page = serve(rows, classes=["x", "y"], multi_label=True, reading={"text": ["a", "b"]})
    page.label(0, "x", "y")
    page.label(1)
    page.label(2, "y")
    data = read(page.exported("csv"))
    assert (data.texts[0], data.labels) == (f"so dull\n{TEXTS[0]}", [["x", "y"], [], ["y"]])


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl"])
@pytest.mark.parametrize("labels", [[["x"], [], ["y"]], [["x"], ["y"], ["y"]], ["-1", "2", "2"], ["x", "y", "x, y"]])
def test_nothing_is_guessed_about_an_exports_labels(serve, kind, labels):
    several = isinstance(labels[0], list)
    page = serve(TEXTS, classes=["x", "y"] if several else [*dict.fromkeys(labels)], multi_label=several)
    for row, own in enumerate(labels):
        page.label(row, *(own if several else [own]))
    assert [own if several else str(own) for own in read(page.exported(kind)).labels] == labels


def test_a_copy_of_a_labelled_text_is_exported_with_its_label(serve):
    page = serve([TEXTS[0], TEXTS[1], f" {TEXTS[0].upper()}"])
    page.label(2, "good", marks=[[1, 4]])
    data = read(page.exported())
    assert [(row["label"], row["labelled_how"]) for row in data.records] == [
        ("good", "as its copy"),
        ("good", "one by one"),
    ]


def test_a_blank_text_keeps_the_label_that_the_file_gives_it(serve):
    page = serve([*table(label=LABELS), {"text": "", "label": "bad"}], classes=None)
    page.post("classes", kind="edit", id=page.ids()["bad"], name="poor")
    last = json.loads(page.exported().read_text().splitlines()[-1])
    assert (last["text"], last["label"], last["labelled_how"]) == ("", "poor", "in the file")


@pytest.mark.parametrize(
    ("columns", "options", "asks"),
    [
        ({"app": ["mail", "maps"] * 6}, {}, True),
        ({"stars": [1, 3, 5] * 4}, {}, True),
        ({"Label": LABELS}, {}, False),
        ({"app": ["mail", "maps"] * 6}, {"reading": {"label": "app"}}, False),
        ({"app": ["mail", "maps"] * 6}, {"classes": ["mail", "maps"]}, False),
    ],
)
def test_a_column_of_labels_that_was_guessed_is_asked_about(serve, columns, options, asks):
    for _ in range(2):
        state = serve(table(**columns), **{"classes": None} | options).get("state")
        assert (state["unconfirmed"], state["labelled"]) == (asks, 12)


@pytest.mark.parametrize("keep", [True, False])
def test_the_answer_about_a_column_outlasts_a_restart(serve, keep):
    rows = table(topics=["mail;maps", "maps"] * 6)
    serve(rows, classes=None).post("confirm", keep=keep)
    state = serve(rows, classes=None).get("state")
    assert (state["unconfirmed"], state["notes"], state["labelled"], state["multi_label"]) == (
        False,
        [],
        12 * keep,
        keep,
    )


def test_a_starting_models_text_columns_are_read_at_every_start(serve, tmp_path):
    TextClassifier("textcnn", epochs=1).fit(ColumnTexts(TEXTS, ["title"]), LABELS).save(tmp_path / "model")
    rows = [{"title": f"day {at}", "text": text} for at, text in enumerate(TEXTS)]
    for options in ({"model": str(tmp_path / "model")}, {}):
        assert serve(rows, classes=None, **options).get("row", id=0)["text"] == "day 0"


def test_a_flat_folder_is_unlabelled(serve, tmp_path):
    (tmp_path / "mails").mkdir()
    for number, text in enumerate(TEXTS):
        (tmp_path / "mails" / f"{number}.txt").write_text(text)
    assert serve(tmp_path / "mails", classes=None).get("state")["rows"] == 12
    assert read(tmp_path / "mails", classes=["a", "b"]).unlabelled == TEXTS


def test_the_files_labels_keep_their_class_when_another_takes_its_name(serve):
    page = serve(table(label=LABELS), classes=None)
    page.post("classes", kind="edit", id=page.ids()["bad"], name="old")
    page.post("classes", kind="add", names=["bad"])
    page = serve([*table(label=LABELS), {"text": "one more", "label": "bad"}], classes=None)
    assert page.counts() == {"old": 7, "good": 6, "bad": 0}


def test_classes_of_a_wrong_column_go_unless_they_were_used(serve):
    serve(table(stars=[1, 3, 5] * 4), classes=None).label(0, "5")
    page = serve(table(stars=[1, 3, 5] * 4), classes=["good", "bad"], reading={"label": "none"})
    assert page.counts() == {"5": 1, "good": 0, "bad": 0}
    assert "labels are now not read" in page.get("state")["notes"][0]


def test_labels_stay_with_their_texts_when_the_file_changes(serve, tmp_path):
    page = serve(table(label=["good", "bad", "bad", *[""] * 9]), classes=None)
    before = (tmp_path / "texts.csv").read_bytes()
    page.post("classes", kind="edit", id=page.ids()["bad"], name="poor")
    for row, name in {1: "good", 4: "good", 5: "poor"}.items():
        page.label(row, name)
    assert not page.get("state")["file_changed"]
    assert (tmp_path / "texts.csv").read_bytes() == before
    (tmp_path / "texts.csv").write_bytes(before + b"more,\r\n")
    assert page.get("state")["file_changed"]
    assert serve(None).get("state")["file_changed"]

    rows = table(label=["bad", "bad", "", *[""] * 9])
    page = serve([{"text": "a new one", "label": "odd"}, *reversed(rows[:5] + rows[6:])], classes=None)
    assert "New texts: 1; gone: 1" in page.get("state")["notes"][0]
    data = read(page.exported())
    expected = {"a new one": "odd", TEXTS[4]: "good", TEXTS[1]: "good", TEXTS[0]: "poor", TEXTS[5]: "poor"}
    assert [*zip(data.texts, data.labels, strict=True)] == [*expected.items()]


def test_another_file_is_refused_and_the_project_opens_without_any(serve, tmp_path):
    serve(TEXTS).label(0, "good")
    with pytest.raises(InputError, match=r"made from texts\.csv, and most of its texts are not in other\.csv"):
        serve(["quite other", "words here"], classes=["new", "names"], name="other.csv")
    (tmp_path / "texts.csv").unlink()
    assert serve(None, classes=None).counts() == {"bad": 0, "good": 1}


def test_what_is_refused_leaves_nothing_behind(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(source, "MOST_ROWS", 11)
    (tmp_path / "many.txt").write_text("\n".join(TEXTS))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "few.txt").write_text("\n".join(TEXTS[:5]))
    for arguments, cause in [
        ("many.txt -o new", "more than 11 rows"),
        ("absent.csv -o new", "does not exist"),
        ("-o new", "no project yet"),
        ("many.txt -o mine", "holds other files"),
        ("mine/few.txt -o mine", "holds the input"),
        ("many.txt -o many.txt", "also an input"),
        ("mine/few.txt -o new --model m --backbone b", "own encoder"),
        ("mine/few.txt -o new --model mine", "mine"),
        ("mine/few.txt -o new --device abacus", "abacus"),
        ("mine/few.txt -o new --backbone sanet", "pretrained"),
    ]:
        code, _, errors = cli("label", *arguments.split(), "--port", "0")
        assert (code, cause in errors) == (2, True), errors
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["few.txt", "many.txt", "mine"]
