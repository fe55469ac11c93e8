"""Files of opinions, as people save them."""

import pytest

from clausewise import InputError, read

BOTH = [[("food", "positive"), ("price", "negative")], [("food", "negative")]]


def opinions(tmp_path, content, name="reviews.csv", **keywords):
    (path := tmp_path / name).write_text(content, encoding="utf-8")
    data = read(path, sentiment=True, **keywords)
    return dict(zip(data.texts, ([each[:2] for each in row] for row in data.labels), strict=True)), data


@pytest.mark.parametrize(
    "content",
    [
        'text,opinions\nTasty but dear.,"[{""topic"": ""food"", ""sentiment"": ""positive""}, '
        '{""topic"": ""price"", ""sentiment"": ""negative""}]"\nIt was cold.,"[[""food"", ""negative""]]"\n',
        "text;stars;Opinions\nTasty but dear.;4;\"[{'Category': 'food', 'Polarity': 'POS'}, ('price', 'neg')]\"\n"
        "It was cold.;1;[('food', 'Negative')]\n",
        "review,opinions\nTasty but dear.,food: positive; price (negative)\n\nIt was cold.,food = Negative\n",
        "text,topic,sentiment\nTasty but dear.,food,positive\nIt was cold.,food,negative\n"
        "Tasty but dear.,price,negative\n",
    ],
)
def test_every_spelling_gives_the_same_opinions(tmp_path, content):
    assert opinions(tmp_path, content)[0] == dict(zip(["Tasty but dear.", "It was cold."], BOTH, strict=True))


def test_an_empty_list_has_no_topic_and_a_blank_cell_is_unlabelled(tmp_path):
    found, data = opinions(tmp_path, "text,opinions\nIt was cold.,food: negative\nWe walked home.,[]\nIt was dear.,\n")
    assert found == {"It was cold.": [("food", "negative")], "We walked home.": []}
    assert data.unlabelled == ["It was dear."]


@pytest.mark.parametrize("column", ["stars", "label"])
@pytest.mark.parametrize("values", [(1, 3, 5), ("negative", "neutral", "positive")])
def test_ratings_and_sentiments_are_not_taken_for_topics(tmp_path, column, values):
    rows = "".join(f"The soup was number {place}.,{value}\n" for place, value in enumerate(values * 4))
    found, data = opinions(tmp_path, f"text,{column}\n{rows}")
    assert (found, len(data.unlabelled)) == ({}, 12)


def test_topics_alone_have_no_sentiment(tmp_path):
    assert opinions(tmp_path, "text,label\nIt was cold.,food\nToo dear.,price\n")[0]["Too dear."] == [("price", None)]


@pytest.mark.parametrize(
    ("cell", "said"), [("[{topic", "not valid JSON"), ('[[""food"", ""meh""]]', "'meh' is no sentiment")]
)
def test_a_bad_cell_is_named(tmp_path, cell, said):
    with pytest.raises(InputError, match=f"reviews.csv, row 2: .*{said}"):
        opinions(tmp_path, f'text,opinions\nIt was cold.,food: negative\nToo dear.,"{cell}"\n')
