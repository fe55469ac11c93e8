"""The files that clausewise writes, as a real spreadsheet program opens them."""

import json
import shutil
import subprocess

import needs
import openpyxl
import pytest

TEXTS = [
    "=1+1",
    "=SUM(1,2)",
    "+2*3",
    "-4*2",
    "@SUM(1)",
    "\t=2+2",
    " =3+3",
    '=HYPERLINK("#A1","x")',
    "a\n=5+5",
    "Köln 😡",
]


@pytest.mark.slow
def test_a_users_text_is_text_and_never_a_formula(cli, model_folder, tmp_path):
    needs.require(office := shutil.which("soffice"), "libreoffice-calc-nogui")
    (source := tmp_path / "in.jsonl").write_text(
        "".join(json.dumps({"text": text, "=9+9": text}) + "\n" for text in TEXTS)
    )
    for name, *flags in [["guarded.csv"], ["typed.xlsx"], ["raw.csv", "--raw"]]:
        assert cli("predict", model_folder, source, "-o", tmp_path / name, *flags)[0] == 0

    def opened(name, *filters):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [office, profile, "--headless", *filters, "--convert-to", "xlsx", "--outdir", tmp_path / "opened"]
        subprocess.run([*command, tmp_path / name], check=True, capture_output=True, timeout=300)
        return [*openpyxl.load_workbook((tmp_path / "opened" / name).with_suffix(".xlsx")).active.iter_rows(max_col=2)]

    utf8 = "--infilter=CSV:44,34,76"
    guarded, typed = opened("guarded.csv", utf8), opened("typed.xlsx")
    assert {cell.data_type for row in (*guarded, *typed) for cell in row} == {"s"}
    assert [row[0].value for row in typed[1:]] == TEXTS
    assert [row[0].value.removeprefix("'") for row in guarded[1:]] == TEXTS
    assert opened("raw.csv", utf8)[1][0].data_type == "f"  # So the program does run what is not guarded.
