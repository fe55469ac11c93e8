import json

import fresh
import pytest

from clausewise import InputError, data
from clausewise.core.errors import DataWarning
from clausewise.text import split_clauses

TEXTS, LABELS = fresh.reviews(20, seed=3)
DECIDING = [
    [[start, end] for start, end in split_clauses(text) if text[start:end].startswith("the ")] for text in TEXTS
]


@pytest.fixture
def source(tmp_path):
    """A CSV file, so its spans are JSON in cells. The first row is blank."""
    rows = zip(["", *TEXTS], ["good", *LABELS], [None, *DECIDING], strict=True)
    data.write_rows((dict(zip(["text", "label", "rationales"], row, strict=True)) for row in rows), tmp_path / "a.csv")
    return tmp_path / "a.csv"


def test_json_is_the_same_printed_written_and_from_python(cli, model_folder, trained, source, tmp_path):
    code, out, _ = cli("evaluate", model_folder, source, "--json", "-o", tmp_path / "scores.json")
    scores = json.loads(out)
    assert code == 0 and {"rows", "accuracy", "macro_f1", "ece", "per_class", "confusion"} <= set(scores)
    assert scores == json.loads((tmp_path / "scores.json").read_text()) == trained("sanet").evaluate(TEXTS, LABELS)


def test_the_view_has_baselines_beside_the_measures(cli, model_folder, source):
    code, out, _ = cli("evaluate", model_folder, source, "--attention", "--explanations")
    assert code == 0
    for part in ("Accuracy", "Precision", "Predicted", "Gini", "Uniform", "ACC@1@1", "random clause", "longest clause"):
        assert part in out


def test_rationales_stay_with_their_rows_when_blank_ones_are_skipped(cli, model_folder, trained, source):
    expected = trained("sanet").evaluate(TEXTS, LABELS, explanations=True, rationales=DECIDING)["explanations"]
    assert expected["rows_with_rationales"] == 20
    assert json.loads(cli("evaluate", model_folder, source, "--explanations", "--json")[1])["explanations"] == expected
    with pytest.warns(DataWarning, match="blank"):
        scores = trained("sanet").evaluate(
            ["No label.", *TEXTS], [None, *LABELS], explanations=True, rationales=[[(0, 2)], *DECIDING]
        )
    assert scores["explanations"] == expected


def test_given_clauses_are_the_ones_measured(cli, model_folder, tmp_path):
    rows = [{"text": text, "label": "good", "clauses": [[0, len(text)]]} for text in TEXTS]
    data.write_rows(rows, tmp_path / "a.jsonl")
    out = cli("evaluate", model_folder, tmp_path / "a.jsonl", "--explanations", "--method", "alone", "--json")[1]
    scores = json.loads(out)["explanations"]["scores"]
    assert scores["alone"] == scores["random"] == scores["longest"]


def test_bad_rationales_are_refused_only_where_they_are_used(cli, model_folder, tmp_path):
    rows = [{"text": "", "label": "bad"}, {"text": "dull", "label": "bad", "rationales": "it says dull"}]
    data.write_rows(rows, tmp_path / "a.jsonl")
    code, _, err = cli("evaluate", model_folder, tmp_path / "a.jsonl", "--explanations")
    assert code == 2 and "a.jsonl: the rationales of row 2" in err
    assert cli("evaluate", model_folder, tmp_path / "a.jsonl")[0] == 0


def test_the_report_has_the_files_row_numbers_and_no_path(cli, model_folder, source, tmp_path):
    assert cli("evaluate", model_folder, source, "--unit", "word", "-o", tmp_path / "report.html")[0] == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert '"unit":"word","rows":[[2,' in page
    assert "a.csv" in page and str(tmp_path) not in page and str(model_folder) not in page


def test_unknown_labels_are_named_and_many_classes_fit_the_screen(cli, model_folder, tmp_path):
    data.write_rows(({"text": TEXTS[0], "label": f"[b]topic {row}"} for row in range(40)), tmp_path / "a.jsonl")
    code, out, err = cli("evaluate", model_folder, tmp_path / "a.jsonl")
    assert code == 0 and "'[b]topic 0'" in err
    assert (
        "[b]topic 0 (not in training)" in out
        and "lowest F1 come first. The table shows 30 of 42." in out
        and "mistaken for" in out
    )


@pytest.mark.parametrize(("flags", "cure"), [(["-o", "report.pdf"], ".html"), (["--method", "lime"], "shapley")])
def test_a_wrong_option_exits_2(cli, model_folder, source, flags, cure):
    code, out, err = cli("evaluate", model_folder, source, *flags)
    assert (code, out) == (2, "") and cure in err


def test_python_refuses_spans_for_another_number_of_texts(trained):
    with pytest.raises(InputError, match="rationales has 1 entries for 20 texts"):
        trained("sanet").evaluate(TEXTS, LABELS, explanations=True, rationales=[None])
