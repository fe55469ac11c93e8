"""`python -m benchmarks.in_python CODE ROWS MODEL` runs a line of a user's program, for `benchmarks.interfaces`."""

import json
import sys
from pathlib import Path

import clausewise

if __name__ == "__main__":
    code, file, folder = sys.argv[1:]
    rows = [json.loads(line) for line in Path(file).read_bytes().splitlines()]
    names = {"texts": "text", "labels": "label", "dates": "date", "stars": "stars"}
    given = {name: [row[key] for row in rows] if key in rows[0] else None for name, key in names.items()}
    if code.startswith("model."):
        given["model"] = clausewise.TextClassifier.load(folder)
    exec(code, {"clausewise": clausewise, **given})
