"""A result's parts on the terminal."""

from clausewise.core.result import Fact, Facts, Sentence, Table
from clausewise.report.render import show


def test_a_long_table_shows_its_chosen_rows_and_says_so(capsys):
    show([Table(["Name", "Rows"], [[name, "1"] for name in ("ant", "bee", "cat")], brief=[2, 0, 9], rest="See all.")])
    out = capsys.readouterr().out
    assert out.index("cat") < out.index("ant") and "bee" not in out
    assert "The table shows 2 of 3. See all." in out


def test_a_table_gives_way_to_its_narrow_form_only_where_it_does_not_fit(capsys, monkeypatch):
    table = Table(["wide " * 10], [["x"]], narrow=Table(["slim"], [["x"]]))
    for columns, head in (("80", "wide"), ("40", "slim")):
        monkeypatch.setenv("COLUMNS", columns)
        show([table])
        assert capsys.readouterr().out.startswith(head)


def test_no_part_can_command_the_terminal(capsys):
    text = "[red]\x1b[2J"
    show([Sentence(text), Facts([Fact(text, text, text)]), Table([text], [[text]], text, text)])
    out = capsys.readouterr().out
    assert out.count("[red]") == 8 and "\x1b[2J" not in out
