import pytest

from clausewise.core.errors import InputError
from clausewise.data import read


def pairs(dataset):
    return list(zip(dataset.texts, dataset.labels, strict=True))


def lines(template, rows):
    return "".join(template.format(text=text, label=label, n=n) + "\n" for n, (text, label) in enumerate(rows, 1))


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "@", "|||", "::", "\x1f", ", ", " | "])
@pytest.mark.parametrize("header", ["", "Text{}LABEL\n"])
def test_separator_is_found_whatever_the_extension(save, reviews, separator, header):
    dataset = read(save(header.format(separator) + lines(f"{{text}}{separator}{{label}}", reviews), "data.txt"))
    assert [(text.strip(), label) for text, label in pairs(dataset)] == reviews


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n", "\n\n"])
def test_line_ends(save, reviews, end):
    dataset = read(save(("text,label\n" + lines("{text},{label}", reviews)).replace("\n", end)))
    assert pairs(dataset) == reviews
    assert dataset.rows == list(range(1, 13))


def test_mixed_line_ends_and_a_stray_cr(save):
    content = "label\ttext\na\tone thing\rb\ttwo things\r\na\tsplit\rin two\nb\tnext\x85line\u2028here\n"
    assert read(save(content)).texts == ["one thing", "two things", "split\rin two", "next\x85line\u2028here"]


@pytest.mark.parametrize(
    "top",
    [
        "Customer reviews\n\ntext,label\n",
        "Customer reviews,\n,\ntext,label\n",
        "Reviews, exported in March\ntext,label\n",
        "# by the support team\n# version 2\nwhat,mood\n",
        "Feedback\nMeinung,Urteil\n",
        "sep=,\ntext,label\n",
        "\n\n TEXT , Label \n",
        "0,1\n",
        "Part A,Part B\nwhat,mood\n",
        "Customer reviews\ntext, label\n",
        "v1,v2,,,\n",
        "What did you think of your order?,Sentiment\n",
        "评论,标签\n",
        "Mielipide,Luokka\n",
        "",
    ],
)
def test_what_stands_above_the_rows(save, reviews, top):
    dataset = read(save(top + lines("{text},{label}", reviews)))
    assert (pairs(dataset), dataset.skipped, dataset.rows[0]) == (reviews, [], 1)


@pytest.mark.parametrize("label", ["rare", "spam", "question", "yes", "no"])
def test_first_row_with_a_label_of_its_own_is_data(save, reviews, label):
    rows = [("Is this thing still on sale anywhere", label), *reviews]
    assert pairs(read(save(lines("{label},{text}", rows)))) == rows


def test_header_can_be_forced_either_way(save, reviews):
    body = lines("{text},{label}", reviews)
    assert len(read(save(body), header=True)) == 11
    assert len(read(save("text,label\n" + body), header=False)) == 13


def test_header_of_joined_files_is_left_out(save, reviews):
    dataset = read(save(("\ufefftext,label\n" + lines("{text},{label}", reviews)) * 2))
    assert pairs(dataset) == reviews * 2
    assert any("header is repeated" in note for note in dataset.notes)


def test_row_numbers_of_r_have_no_header_cell(save, reviews):
    assert pairs(read(save('"text","label"\n' + lines('"{n}","{text}","{label}"', reviews)))) == reviews


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ('"One, two\r\nand ""three"""', 'One, two\r\nand "three"'),
        (r'"Say \"no\", please"', 'Say "no", please'),
        ("'It''s late, again'", "It's late, again"),
        ('A 5" screen', 'A 5" screen'),
        ('"Never closed', '"Never closed'),
        ('"Great" is too much', '"Great" is too much'),
        ('"Yes" and "no"', '"Yes" and "no"'),
        ('"He said "hi" to me, twice"', 'He said "hi" to me, twice'),
        ("Unquoted, with two, commas", "Unquoted, with two, commas"),
        ("Cheap, good, fast", "Cheap, good, fast"),
        ("'Tis the dogs'", "'Tis the dogs'"),
        ('"ends in a backslash\\"', "ends in a backslash\\"),
        ("a NUL \0 inside", "a NUL \0 inside"),
    ],
)
@pytest.mark.parametrize("template", ["{text},{label}", "{label},{text}", "{n},{text},{label}"])
def test_quoting(save, reviews, written, text, template):
    header = template.format(n="id", text="text", label="label") + "\n"
    content = header + lines(template, [*reviews[:5], (written, "bad"), *reviews[5:]])
    assert pairs(read(save(content))) == [*reviews[:5], (text, "bad"), *reviews[5:]]


@pytest.mark.parametrize("template", ["{text}\t{label}", "{label}\t{text}", "{text},{label}"])
def test_two_stray_quotes_do_not_swallow_the_rows_between(save, reviews, template):
    rows = [*reviews[:3], ('"It opens here', "good"), *reviews[3:6], ('and it measures 12"', "bad"), *reviews[6:]]
    assert pairs(read(save(lines(template, rows)))) == rows


def test_stray_quote_far_down_the_file(save, reviews):
    rows = [*reviews * 100, ('"It opens here', "good"), *reviews]
    assert pairs(read(save(lines("{text}\t{label}", rows)))) == rows


def test_quotes_round_a_text_stay_where_the_file_does_not_quote(save, reviews):
    rows = [*reviews, ('"A whole quotation"', "good"), ('"Half" a quotation', "bad")]
    assert pairs(read(save(lines("{label}\t{text}", rows)))) == rows


@pytest.mark.parametrize("template", ["{text},{label}", "{label},{text}"])
@pytest.mark.parametrize("header", [True, False])
def test_every_text_has_an_unquoted_comma(save, reviews, template, header):
    rows = [
        (f"{text}, as I told {n} friends" + ", twice" * (n % 3 == 0), label) for n, (text, label) in enumerate(reviews)
    ]
    assert pairs(read(save(lines(template, [("text", "label")] * header + rows)))) == rows


def test_text_that_spilled_into_unnamed_columns_is_joined(save, reviews):
    dataset = read(save("v1,v2,,\n" + lines("{label},{text},,", reviews) + "bad,Too small, too dear, too late\n"))
    assert dataset.texts[-1] == "Too small, too dear, too late"
    assert list(dataset.records[0]) == ["v1", "v2"]


def test_remark_beside_the_label_does_not_shift_it(save, reviews):
    dataset = read(save("text,label\n" + lines("{text},{label}", reviews) + "Too small,bad,check this\n"))
    assert dataset.records[-1] == {"text": "Too small", "label": "bad", "column_3": "check this"}


@pytest.mark.parametrize("template", ["{text},{label}", "{label},{text}"])
def test_unquoted_list_of_labels_is_refused(save, reviews, template):
    with pytest.raises(InputError, match=r"row 13 has 3 cells.*quotes"):
        read(save(lines(template, [("text", "label"), *reviews, ("Half and half", "good,bad")])))


def test_semicolons_with_decimal_commas(save, reviews):
    dataset = read(save(lines("{text};{n},5{n};{label}", reviews)))
    assert pairs(dataset) == reviews


def test_separator_inside_the_text_of_an_unusual_format(save, reviews):
    rows = [*reviews, ("Write to help@example.org today", "bad")]
    assert pairs(read(save(lines("{text}@{label}", rows), "phrases.txt"))) == rows


def test_label_then_space_needs_numbers_or_the_flag(save, reviews):
    numbered = [(text, int(label == "good")) for text, label in reviews]
    assert pairs(read(save(lines("{label} {text}", numbered), "a.txt"))) == numbered
    worded = save(lines("{label} {text}", reviews), "b.txt")
    with pytest.raises(InputError, match="separator="):
        read(worded)
    assert pairs(read(worded, separator="space")) == reviews


def test_fasttext(save):
    dataset = read(save("__label__2\tFine, on the whole .\n\n__label__1 , Dull\nLate __label__1\nno label\n", "a.txt"))
    assert pairs(dataset) == [("Fine, on the whole .", "2"), ("Dull", "1"), ("Late", "1")]
    assert [(item.row, item.reason) for item in dataset.skipped] == [(4, "blank label")]
    assert read(save("__label__a __label__b Both\n__label__a One\n", "b.txt")).labels == [["a", "b"], ["a"]]


def test_fasttext_prefix_in_a_table(save, reviews):
    assert pairs(read(save(lines("__label__{label},{text}", reviews)))) == reviews


@pytest.mark.parametrize("content", ["text,label\nFine,a\n", "Fine by me,a\n", "a\tFine by me\nb\tNot for me\n"])
def test_one_or_two_rows(save, content):
    dataset = read(save(content))
    assert (dataset.texts[0][:4], dataset.labels[0]) == ("Fine", "a")


@pytest.mark.parametrize("content", ["", "\n\n", "text,label\n", ",,\n,,\n", "\ufeff"])
def test_no_rows(save, content):
    with pytest.raises(InputError, match=r"data\.csv"):
        read(save(content))


def test_quotes_that_never_close_take_linear_time(save):
    assert len(read(save("text,label\n" + 'x","y\n' * 20_000))) == 20_000  # minutes, if each searched to the end


def test_two_unclosed_quotes_leave_a_proper_cell_alone(save):
    dataset = read(save('text,label\n"One,a\n"Two,b\n"Three\nlines, in\nall",a\n'))
    assert dataset.texts == ['"One', '"Two', "Three\nlines, in\nall"]


def test_header_name_that_is_also_a_label(save):
    assert read(save("text,spam\nWin a prize now,spam\nSee you at six,ham\nFree entry,spam\n")).label_column == "spam"


def test_short_first_text_with_a_rare_label_is_data(save, reviews):
    rows = [("Works as promised", "fine."), *reviews]
    assert pairs(read(save(lines("{label}\t{text}", rows)))) == rows


def test_many_classes_in_few_rows(save):
    rows = [(f"This is question number {n} for you", f"topic {n % 20}") for n in range(25)]
    assert pairs(read(save(lines("{text},{label}", rows)))) == rows


def test_facts_about_the_export_above_a_wider_table(save, reviews):
    top = "Export\nAuthor,Ann Smith\nMade on,2024-03-01\nRows,12\n\nNr,Antwort,Gruppe\n"
    assert pairs(read(save(top + lines("{n},{text},{label}", reviews)))) == reviews


@pytest.mark.parametrize(
    ("header", "template"), [("text,label", "{text},{label}"), ('"text,label"', '"{text},{label}"')]
)
def test_whole_lines_that_a_spreadsheet_put_in_quotes(save, reviews, header, template):
    content = f"{header}\n" + lines(template, reviews) + '"""Late, but fine"",good"\n'
    assert pairs(read(save(content))) == [*reviews, ("Late, but fine", "good")]


def test_quoted_text_without_a_label_is_not_such_a_line(save, reviews):
    dataset = read(save("text,label\n" + lines("{text},{label}", reviews) + '"Late, but fine"\n'))
    assert (pairs(dataset), len(dataset.skipped)) == (reviews, 1)


def test_unknown_header_over_one_word_texts(save):
    rows = [(f"{first}{last}", first) for first in ("Al", "Bo") for last in "abcdefghijk"]
    assert pairs(read(save("surname,origin\n" + lines("{text},{label}", rows)))) == rows
