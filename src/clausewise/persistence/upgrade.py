"""All that older formats need: `upgrade` turns the manifest of any released format into one of the newest."""

from typing import Any

from clausewise.core.intervals import wilson_interval

_FIRST_RUN = {
    "preset": "balanced",
    "parts": 1,
    "probe": False,
    "thin_beyond": None,
    "contrastive": False,
    "teacher_rows": 0,
    "marked_rows": 0,
    "unlabelled_rows": 0,
}
"""What a run was before each of these was recorded."""
_FIRST_SANET = {"heads": 1, "max_distance": 0, "poster": False}


def upgrade(manifest: dict[str, Any]) -> dict[str, Any]:
    """The same model as format 4 describes it. `format` keeps its number, since the folder is not rewritten."""
    if manifest["format"] not in (1, 2, 3):
        return manifest
    training, backbone, count = dict(manifest["training"]), manifest["backbone"], len(manifest["labels"])
    if "epochs" in training:
        training |= {key: value for key, value in _FIRST_RUN.items() if key not in training}
    if "held_out_rows" in training and "held_out_interval" not in training:
        rows = training["held_out_rows"]
        training["held_out_interval"] = wilson_interval(training["held_out_accuracy"], rows) if rows else None
    if backbone.get("kind") == "sanet":
        backbone = _FIRST_SANET | backbone
    questions = {
        "single-label": [{"kind": "choice", "rows": count}],
        "multi-label": [{"kind": "yes-or-no", "rows": 1}] * count,
    }
    if manifest["task"] not in questions:
        raise ValueError(f"`task` is {manifest['task']!r}")
    changes = {"training": training, "backbone": backbone, "questions": questions[manifest["task"]]}
    return {"segmenter": "punctuation", "ignore": [], "thresholds": None, "fast": None} | manifest | changes
