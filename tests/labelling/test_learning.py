"""What the page deals, guesses and measures."""

import subprocess
import threading

import numpy as np
import pytest
import tiny

from clausewise import TextClassifier
from clausewise.core.intervals import wilson_interval
from clausewise.labelling import active_learning, estimate, fitting, folder
from clausewise.model.encoder import Encoder


def guessed_right(page, labels, rows=range(100, 160)):
    page.settle()
    ids, cards = page.ids(), [page.get("row", id=row) for row in rows]
    return np.mean([card["guess"] == [ids[labels[card["id"]]]] for card in cards if not card["hidden"]])


def test_labelling_waits_neither_for_the_encoder_nor_for_a_fit(serve, monkeypatch, reviews):
    go, load, fit = threading.Semaphore(0), active_learning.open_start, fitting.Fitter.fit
    monkeypatch.setattr(active_learning, "open_start", lambda *given: go.acquire() and load(*given))
    monkeypatch.setattr(fitting.Fitter, "fit", lambda *given: go.acquire() and fit(*given))
    page = serve()
    for loaded in (False, True):
        page.until(lambda state, loaded=loaded: state["learner"]["loaded"] == loaded)
        card = page.post("next")["card"]
        assert (card["guess"], len(card["clauses"]) > 1) == (None, True)
        assert page.label(card["id"], "good")["card"]["id"] != card["id"]
        go.release(1000 if loaded else 1)
    assert page.settle()["learner"]["fitted_on"] == 2


def test_an_encoder_that_cannot_load_is_told_of_and_labels_are_still_taken(serve, tmp_path):
    (tmp_path / "empty").mkdir()
    page = serve(backbone=str(tmp_path / "empty"))
    assert "empty" in page.until(lambda state: state["learner"]["problem"])["learner"]["problem"]
    page.label(page.post("next")["card"]["id"], "good")
    assert (page.counts()["good"], page.get("outlook"), page.get("search", order="sure")["total"] > 0) == (
        1,
        None,
        True,
    )


def test_a_model_guesses_at_once_by_the_deciding_clause_and_survives_a_rename(knowing, reviews):
    page = knowing()
    assert guessed_right(page, reviews[1]) > 0.9
    card = page.post("next")["card"]
    assert card["why"] == "suggested"
    assert set(card["text"][slice(*card["evidence"])].strip(",.").split()) & {*tiny.GOOD, *tiny.BAD}
    page.post("classes", kind="edit", id=page.ids()["good"], name="fine")
    page.label(0, "fine")
    assert guessed_right(page, [name.replace("good", "fine") for name in reviews[1]]) > 0.9


def test_labels_turn_a_model_round(knowing, reviews):
    page, turned = knowing(), ["good" if name == "bad" else "bad" for name in reviews[1]]
    for row in range(60):
        page.label(row, turned[row])
    assert guessed_right(page, turned) > 0.8


def test_marks_undo_a_confound(serve, encoder_folder, tmp_path):
    """In the labelled rows the aside gives the class away, and in the others it is the reverse."""

    def rows(asides):
        words = [(word, int(word in tiny.GOOD)) for word in (*tiny.GOOD, *tiny.BAD)]
        return [(f"{asides[good]}, {word}", ["bad", "good"][good]) for word, good in words]

    labelled, others = rows(tiny.ASIDES[:2]), rows(tiny.ASIDES[1::-1])
    texts, labels = zip(*labelled, *others, strict=True)
    scores = []
    for marked in (False, True):
        page = serve([*texts], folder=f"marked-{marked}")
        for row, (text, label) in enumerate(labelled):
            page.label(row, label, marks=[[text.index(",") + 2, len(text)]] * marked)
        page.settle()
        known, ids = page.session.learner.knowledge, page.ids()
        scores.append(np.mean([known.guess(row) == (ids[labels[row]],) for row in range(8, 16)]))
    assert scores[0] < 0.3 < 0.7 < scores[1]


def test_the_accuracy_counts_only_random_texts_guessed_before_their_labels(knowing, reviews):
    page = knowing()
    page.settle()
    reserved = np.flatnonzero(page.session.project.reserved).tolist()
    assert all(row["guess"] is None for row in page.get("search")["rows"] if row["id"] in reserved)
    assert page.get("evidence", id=reserved[0], of_class=1) == {"evidence": None}
    page.post("accept", rows=[{"row": reserved[0], "classes": [1]}], status=409)
    page.label(reserved[0], reviews[1][reserved[0]])
    assert page.get("accuracy")["checks"] == 0

    right, whys = [], []
    while len(right) < 12:
        page.settle()
        card = page.post("next")["card"]
        whys.append(card["why"])
        label = page.ids()[reviews[1][card["id"]]]
        assert (card["why"] == "check") == (card["id"] in reserved) == (card["guess"] is None) == (not card["likely"])
        if card["why"] == "check":
            (guess,) = page.session.learner.knowledge.guess(card["id"])
            right.append(len(right) % 4 > 0)
            label = guess if right[-1] else 3 - guess
        page.post("label", row=card["id"], classes=[label])
    assert whys[-8:] == ["suggested", "suggested", "suggested", "check"] * 2
    found = page.get("accuracy")["accuracy"]
    assert found == {"value": 0.75, "rows": 12, "interval": wilson_interval(0.75, 12), "labels": found["labels"]}

    page.post("undo")
    assert page.get("accuracy")["checks"] == 11
    page.post("label", row=card["id"], classes=[3 - guess])
    assert page.get("accuracy")["accuracy"]["value"] == 8 / 12


def test_seven_of_ten_checks_give_wilsons_interval():
    assert estimate.recent_accuracy(np.arange(10) >= 3).interval == pytest.approx([0.397, 0.892], abs=0.001)


@pytest.mark.parametrize(("first", "last", "checks"), [(0.85, 0.85, 50), (0.5, 0.9, 150), (0.2, 0.7, 75)])
def test_the_interval_holds_the_recent_accuracy_and_does_not_flatter_the_newest(first, last, checks):
    progress = 1 - 1 / (1 + 4 * np.arange(checks) / checks)
    chances = first + (last - first) * progress / progress[-1]
    found = [*map(estimate.recent_accuracy, np.random.default_rng(0).random((400, checks)) < chances)]
    (low, high), recent = (
        np.array([each.interval for each in found]).T,
        [chances[-each.rows :].mean() for each in found],
    )
    assert np.mean((low <= recent) & (recent <= high)) > 0.92
    assert np.mean(low <= last) > 0.95
    assert np.mean(low) > last - 0.25
    assert np.mean(high - low) < 0.35


def test_checks_that_are_answered_before_the_encoder_is_ready_count(serve, monkeypatch, reviews):
    go, load, fit, fitted = threading.Event(), active_learning.open_start, fitting.Fitter.fit, []
    monkeypatch.setattr(active_learning, "open_start", lambda *given: go.wait() and load(*given))

    def noting(own, now, rows, trial=False):
        fitted.extend([rows.tolist()] * trial)
        return fit(own, now, rows, trial=trial)

    monkeypatch.setattr(fitting.Fitter, "fit", noting)
    page, rows = serve(), []
    for _ in range(40):
        rows.append(page.post("next")["card"]["id"])
        page.label(rows[-1], reviews[1][rows[-1]])
    assert (page.get("accuracy")["unguessed"], page.get("accuracy")["checks"]) == (10, 0)
    go.set()
    page.settle()
    assert page.get("accuracy")["accuracy"]["rows"] == 10
    assert fitted == [rows[:place] for place in range(3, 40, 4)], "No guess may rest on its own label or a later one"


def test_a_check_counts_after_a_restart_and_after_a_skip_is_undone(knowing, reviews):
    page = knowing()
    page.answer(3, reviews[1])
    check = page.post("next")["card"]
    page = knowing()
    page.label(check["id"], "good")
    page.answer(3, reviews[1])
    check = page.post("next")["card"]
    page.post("skip", row=check["id"])
    assert (check["why"], page.post("undo")["card"]["why"]) == ("check", "check")
    page.label(check["id"], "good")
    page.settle()
    assert page.get("accuracy")["checks"] == 2


def test_a_starting_models_own_texts_are_no_checks(knowing):
    project = knowing(tiny.reviews(160)[0]).session.project
    trained = project.reserved[:100].sum()
    assert trained < 8, "Only its held-out rows can be"


def test_shares_are_corrected_and_labels_stop_helping(knowing, reviews):
    page = knowing()
    page.settle()
    first = page.get("outlook")
    assert (first["corrected"], first["change"], first["shares"]["1"]["interval"]) == (False, None, None)
    page.answer(84, reviews[1])
    page.settle()
    found = page.get("outlook")
    low, high = found["shares"][str(page.ids()["good"])]["interval"]
    assert low < reviews[1].count("good") / len(reviews[1]) < high < low + 0.3
    assert (found["change"]["labels"], found["change"]["settled"]) == (28, True)


def test_a_labelled_file_opens_on_its_wrong_labels(knowing, reviews):
    texts, labels = reviews
    for row in (17, 40):
        labels[row] = "good" if labels[row] == "bad" else "bad"
    page = knowing([{"text": text, "label": label} for text, label in zip(texts, labels, strict=True)])
    page.settle()
    seen = []
    for _ in range(2):
        card = page.post("next")["card"]
        assert (card["why"], card["guess"] != card["classes"]) == ("suspect", True)
        seen.append(card["id"])
        page.post("label", row=card["id"], classes=card["guess"])
    assert sorted(seen) == [17, 40]
    assert 0.9 < page.get("accuracy")["file"]["value"] <= 1 - 2 / len(texts)
    assert page.get("outlook")["counted"]


def test_a_merge_keeps_the_suspects_that_it_does_not_settle(knowing, reviews, monkeypatch):
    texts, labels = reviews
    labels[17] = "good" if labels[17] == "bad" else "bad"
    page = knowing([{"text": text, "label": label} for text, label in zip(texts, labels, strict=True)])
    page.settle()
    find = active_learning.find_suspects
    none = lambda found: found._replace(places=found.places[:0], suggested=found.suggested[:0])  # noqa: E731
    monkeypatch.setattr(active_learning, "find_suspects", lambda *given: none(find(*given)))
    page.post("classes", kind="add", names=["fine"])
    page.post("classes", kind="merge", id=page.ids()["good"], into=page.ids()["fine"])
    page.settle()
    assert [row["id"] for row in page.get("search", show="suspect")["rows"]] == [17]
    page.post("classes", kind="merge", id=page.ids()["bad"], into=page.ids()["fine"])
    assert page.get("state")["suspects"] == 0


def test_classes_of_a_few_rows_are_not_suspect_where_they_are_usual(serve, reviews):
    rows = [{"text": text, "label": f"kind {at // 2}"} for at, text in enumerate(reviews[0][:40])]
    page = serve(rows * 2, classes=None)
    assert (page.settle()["suspects"], page.get("accuracy")["file"]["rows"]) == (0, 40)


def test_each_text_is_dealt_once_and_two_tabs_get_two(serve):
    page = serve([*tiny.reviews(8)[0], " ", tiny.reviews(1)[0][0].upper()])
    held, dealt = page.post("next", tab="second")["card"]["id"], []
    while card := page.post("next")["card"]:
        assert page.post("next")["card"]["id"] == card["id"]
        dealt.append(card["id"])
        page.post("skip", row=card["id"])
    assert sorted([held, *dealt]) == [*range(8)]


def test_search_by_words_class_doubt_and_likeness(knowing, reviews):
    page, texts = knowing(), reviews[0]
    page.settle()
    good = page.ids()["good"]
    assert page.get("search", words="GREAT  bus")["total"] == sum("great" in t and "bus" in t for t in texts) > 0
    assert page.get("search", words="%")["total"] == 0
    assert all(row["guess"] == [good] for row in page.get("search", of_class=good)["rows"])
    known = page.session.learner.knowledge
    sure, doubtful = (
        [known.probabilities(row["id"]).max() for row in page.get("search", order=order)["rows"]]
        for order in ("sure", "doubtful")
    )
    assert min(sure) > max(doubtful)
    similar = [row["id"] for row in page.get("search", like=0)["rows"][:5]]
    assert (0 in similar, {reviews[1][row] for row in similar}) == (False, {reviews[1][0]})


def test_a_multi_label_project_guesses_several(serve, reviews):
    texts = reviews[0]
    tags = [[name for name in ("bus", "sister") if name in text] for text in texts]
    page = serve(
        [{"text": t, "label": own if at < 150 else None} for at, (t, own) in enumerate(zip(texts, tags, strict=True))],
        classes=None,
        name="texts.jsonl",
    )
    page.settle()
    ids, cards = page.ids(), [page.get("row", id=row) for row in range(150, len(texts))]
    right = [card["guess"] == [ids[name] for name in tags[card["id"]]] for card in cards if not card["hidden"]]
    assert np.mean(right) > 0.6
    assert any(len(card["guess"] or ()) == 2 for card in cards)


def test_a_multi_label_project_guesses_from_the_names_on_and_after_a_few_labels(serve, reviews):
    texts, names = reviews[0], ["bus", "sister", "friday"]
    page = serve(classes=names, multi_label=True)
    truth = np.array([[name in text for name in names] for text in texts])
    for count in (0, 20):
        for row in range(count):
            page.label(row, *(name for name in names if name in texts[row]))
        page.settle()
        known = page.session.learner.knowledge
        said = np.array([[number in known.guess(row) for number in (1, 2, 3)] for row in range(len(texts))])
        assert said.mean(0).min() > 0.2
    assert (said & truth).sum() / truth.sum() > 0.7


@pytest.mark.parametrize("change", [None, "encoder", "damage"])
def test_vectors_are_kept_for_the_same_encoder(serve, encoder_folder, monkeypatch, reviews, change):
    page = serve()
    page.settle()
    page.close()
    if change == "damage":
        (page.folder / folder.VECTORS).write_bytes(b"nonsense" * 500)
    read, represent = set(), Encoder.represent
    monkeypatch.setattr(
        Encoder, "represent", lambda own, texts, *rest: read.update(texts) or represent(own, texts, *rest)
    )
    serve(backbone=str(encoder_folder("roberta" if change == "encoder" else "bert"))).settle()
    assert len(read & set(reviews[0])) == (len(reviews[0]) if change else 0)


@pytest.mark.slow
def test_training_from_a_model_updates_it_and_a_failure_names_its_cause(knowing, reviews, model_folder):
    page = knowing()
    for row in range(12):
        page.label(row, reviews[1][row])
    page.post("start", kind="train")
    assert "under way" in page.post("start", kind="train", status=409)["detail"]
    page.session.jobs.wait()
    state = page.get("state")
    assert state["job"]["state"] == "done", state
    assert "update" in TextClassifier.load(state["model"]).training_

    page.post("classes", kind="merge", id=1, into=2)
    assert "two classes" in page.post("start", kind="train", status=422)["detail"]


@pytest.mark.slow
def test_a_multi_label_project_is_trained_with_its_marks_and_rows_of_no_class(serve, reviews):
    page = serve(classes=["bus", "sister"], multi_label=True)
    for row, text in enumerate(reviews[0][:24]):
        names = [name for name in ("bus", "sister") if name in text]
        marks = [[text.index(name), text.index(name) + len(name), page.ids()[name]] for name in names]
        page.label(row, *names, marks=marks)
    page.post("start", kind="train")
    page.session.jobs.wait()
    state = page.get("state")
    assert (state["job"]["state"], state["job"]["progress"]) == ("done", None), state
    assert any(line.startswith("Saved the model") for line in state["job"]["lines"])
    model = TextClassifier.load(state["model"])
    assert (model.describe()["task"], model.training_["rows"]) == ("multi-label", 24)


@pytest.mark.slow
def test_a_multi_label_project_with_one_class_a_text_is_trained_as_multi_label_and_names_unused_classes(serve, reviews):
    page = serve(classes=["bad", "good", "travel", "weather"], multi_label=True)
    for row in range(16):
        page.label(row, reviews[1][row])
    page.post("start", kind="train")
    page.session.jobs.wait()
    state = page.get("state")
    assert "Warning: No text is labelled 'travel' and 'weather'" in state["job"]["lines"][-1]
    model = TextClassifier.load(state["model"])
    assert (model.describe()["task"], model.training_["text_columns"]) == ("multi-label", ["text"])
    assert not any(path.stat().st_mode & 0o077 for path in (page.folder / "model").rglob("*"))


def test_a_starting_model_still_guesses_its_classes_after_another_is_added(knowing, reviews):
    page = knowing()
    page.post("classes", kind="add", names=["travel"])
    page.label(0, "travel")
    assert guessed_right(page, reviews[1]) > 0.8


@pytest.mark.slow
def test_a_jobs_progress_and_a_librarys_own_output_reach_the_page(serve, monkeypatch):
    """The job's process reports half of a stage, and then waits to be cancelled."""
    script = """
import threading
from clausewise.labelling import job
job._SECONDS_BETWEEN_REPORTS = 0
print("50%, but no report", flush=True)
with job._JsonReporter().stage("Training", 4) as advance:
    advance(2)
    threading.Event().wait()
"""
    page, start = serve(), subprocess.Popen
    page.settle()
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: start([command[0], "-c", script], **options))
    page.post("start", kind="train")
    job = page.until(lambda state: state["job"]["progress"] or state["job"]["state"] != "running")["job"]
    assert job["lines"][-1] == "50%, but no report"
    assert (job["progress"]["stage"], job["progress"]["percent"]) == ("Training", "50")
    assert page.post("cancel")["state"]["job"]["state"] == "cancelled"
