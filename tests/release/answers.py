"""All that a user sees of a saved model or a labelling project, and how to compare that with a release's answers."""

import json
import signal
from pathlib import Path

import httpx
import pytest
import tiny

import clausewise

FIXTURES = Path(__file__).parent.parent / "fixtures"
TEXTS = [
    "the film was great, we took the bus.",
    "we went on friday, the meal was lovely, the cast was awful.",
    "The plot was DULL; it rained all day! Sent from my phone",
    "unseen words 你好",
    "my sister came too, the cast was superb. " * 6,  # Longer than the encoders' window.
    "",
]
_OF_THE_FOLDER = ("format", "versions", "export")


def record(model):
    """What a model says of itself."""
    return {
        "training": model.training_,
        "history": model.history_,
        "notes": model.notes_,
        "classes": model.classes_.tolist(),
        "parameters": {name: value for name, value in model.get_params().items() if _is_plain(value)},
        "description": {key: value for key, value in model.describe().items() if key not in _OF_THE_FOLDER},
    }


def _is_plain(value):
    return all(map(_is_plain, value)) if isinstance(value, list) else not hasattr(value, "get_params")


def predictions(model):
    """What a model says of texts."""
    summary = model.summarize(tiny.reviews(25, seed=11)[0])
    shares = {
        label: {key: found[key] for key in ("predicted", "share", "interval")}
        for label, found in summary["classes"].items()
    }
    return {
        "labels": model.predict(TEXTS[:-1]).tolist(),
        "rows": model.predict_rows(TEXTS),
        "clauses": [{key: row[key] for key in ("spans", "found")} for row in model.predict_clauses(TEXTS[:2])],
        "spans": model.explain(TEXTS[1:2])[0].spans,
        "summary": {"shares": shares, "corrected": summary["corrected"], "errors": summary["errors"]},
    }


def with_page(use, data, project, **options):
    """Serve a project on loopback, and give what `use(client)` returns."""
    results, headers = [], {"X-Tab": "t", "Authorization": "Bearer sesame"}

    def ready(url):
        try:
            with httpx.Client(base_url=f"{url}/api/", headers=headers, timeout=120, trust_env=False) as client:
                results.append(use(client))
        except Exception as error:
            results.append(error)
        finally:
            signal.raise_signal(signal.SIGINT)

    clausewise.label(data, project, port=0, token="sesame", ready=ready, verbose=False, **options)
    if isinstance(results[0], Exception):
        raise results[0]
    return results[0]


def post(client, route, **body):
    return client.post(route, json=body).raise_for_status().json()


def contents(client):
    """An open project's classes, history and exported rows."""
    state = client.get("state").json()
    exported = Path(post(client, "export", format="jsonl")["path"]).read_text(encoding="utf-8")
    return {
        **{key: state[key] for key in ("multi_label", "classes", "rows", "labelled", "skipped", "origins")},
        "actions": [[each["id"], each["kind"], each["undone"]] for each in client.get("history").json()["actions"]],
        "checks": client.get("accuracy").json()["checks"],
        "exported": [json.loads(line) for line in exported.splitlines()],
    }


def contents_and_undoing(client):
    """The contents as they are, and after taking back each merge and deletion, and each undo."""
    before = contents(client)
    for action, kind, undone in before["actions"]:
        if undone or kind in ("merge", "delete"):
            post(client, "undo", action=action, undone=not undone)
    return {"opened": before, "after_undoing": contents(client)}


def as_json(value):
    return json.loads(json.dumps(value))


def assert_keeps(found, expected, tolerance=0.0, path=""):
    """Every key of `expected` is in `found` with the same value. A later release may add keys."""
    if isinstance(expected, dict):
        assert isinstance(found, dict), path
        assert not expected.keys() - found.keys(), f"{path} lacks {expected.keys() - found.keys()}"
        for key, value in expected.items():
            assert_keeps(found[key], value, tolerance, f"{path}.{key}")
    elif isinstance(expected, list):
        assert isinstance(found, list), path
        assert len(found) == len(expected), f"{path}: {found} != {expected}"
        for index, value in enumerate(expected):
            assert_keeps(found[index], value, tolerance, f"{path}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance, abs=tolerance), f"{path}: {found} != {expected}"
    else:
        assert found == expected, f"{path}: {found!r} != {expected!r}"
        assert isinstance(found, bool) == isinstance(expected, bool), f"{path}: {found!r} != {expected!r}"
