import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from clausewise.core.errors import InputError
from clausewise.core.values import as_labels, as_texts, label_key, text_key


@pytest.mark.parametrize(
    "same",
    [[1, 1.0, "1", " 1.0", np.int8(1), "+1"], [True, "TRUE", np.True_], ["Été", "e\u0301te\u0301\xa0"], [-1.0, "-1"]],
)
def test_labels_that_are_the_same(same):
    assert len({label_key(label) for label in same}) == 1


def test_labels_that_differ():
    labels = [1, "01", True, "1.1", "1.10", "1,000", 2**60, 2**60 + 1, "None", "nan"]
    assert len({label_key(label) for label in labels}) == len(labels)


def test_text_key():
    assert text_key(" Very\n good ") == text_key("very GOOD") != text_key("very good!")


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        tuple,
        iter,
        lambda items: np.array(items, dtype=object),
        lambda items: np.array(items, dtype=object).reshape(-1, 1),
        lambda items: pd.Series(items, index=[7, 3, 5]),
        lambda items: pd.Series(items, dtype="string"),
        lambda items: pd.Series(items, dtype="category"),
        lambda items: pd.DataFrame({"a": items}),
        pa.array,
        lambda items: pa.chunked_array([items]),
        lambda items: pa.table({"a": items}),
    ],
)
def test_containers(wrap):
    assert as_texts(wrap(["a", None, "None"])) == ["a", "", "None"]
    assert as_labels(wrap(["a", None, "None"])) == ["a", None, "None"]


def test_values_become_plain_python():
    assert repr(as_labels([np.int64(1), np.str_("a"), np.nan, pd.NA, np.array([1, 2]), {"b", "a"}])) == repr(
        [1, "a", None, None, [1, 2], ["a", "b"]]
    )
    assert as_texts([645, b"caf\xc3\xa9", "half \ud83d"]) == ["645", "café", "half \ufffd"]


@pytest.mark.parametrize(
    ("values", "cure"),
    [
        ("One text", r"\[text\]"),
        (None, "must be a list"),
        ({"a": 1}, "must be a list"),
        (np.zeros((2, 2)), "one column"),
        ([["a", "b"]], "one string"),
    ],
)
def test_refusals(values, cure):
    with pytest.raises(InputError, match=cure):
        as_texts(values)
