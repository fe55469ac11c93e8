import subprocess
import sys
import zipfile
from pathlib import Path

import clausewise

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(tmp_path / f"clausewise-{clausewise.__version__}-py3-none-any.whl") as wheel:
        packed = set(wheel.namelist())
    files = [file for file in (ROOT / "src").rglob("*") if file.is_file() and file.suffix != ".pyc"]
    assert {file.relative_to(ROOT / "src").as_posix() for file in files} <= packed
