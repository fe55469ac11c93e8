"""A project's labels and marks as rows that `train` reads."""

from collections.abc import Iterator
from typing import Any

from clausewise.core.values import is_blank, label_key
from clausewise.data import with_results
from clausewise.data.audited import LABELLED, findings_among
from clausewise.labelling.opinions import as_cell, opinions_of
from clausewise.labelling.project import FILE, NO_LABEL, ORIGINS, Project, Snapshot


def exported(project: Project, now: Snapshot) -> Iterator[dict[str, Any]]:
    """Every row of the file with its own columns, and then the labelled rows that have left it."""
    settings, numbers = project.settings, project.numbers
    rows = project.in_file_order(now.labelled | [number is not None for number in numbers])
    # `train` must find the same text, or the marks would not fit it.
    is_plain = len(settings.text_columns) == 1 and not any(map((settings.reading or {}).get, ("text", "trained_on")))
    taken_in = set(settings.mark_columns) - set(settings.label_columns)
    if settings.label_columns == ["label"] and not project.given:
        taken_in.add("label")
    copies = {project.original[row]: row for row in reversed(rows) if now.labelled[row]}
    for row, cells in zip(rows, project.columns(rows), strict=True):
        dropped = {*taken_in, *findings_among(cells)}
        own = {name: value for name, value in cells.items() if name not in dropped}
        labelled = copies[project.original[row]] if now.copies[row] else row
        results: dict[str, Any] = training_row(project, now, labelled) | {"text": project.texts[row]}
        if labelled != row:  # The copy may differ in case or spacing, so the marks may not fit.
            results["rationales"] = None
            for opinion in results.get("opinions") or ():
                opinion |= {"start": None, "end": None}
        if settings.sentiment:
            del results["rationales"]
        if is_plain or settings.text_columns == ["text"]:
            del results["text"]
        origin = ORIGINS[now.labels[row].origin] if now.labelled[row] else "as its copy" if labelled != row else None
        if not project.present[row] and origin is None and (label := _label_of_blank(project, now, cells)) is not None:
            results["label"], origin = label, ORIGINS[FILE]
        results |= dict(zip(LABELLED, (numbers[row], origin), strict=True))
        yield with_results(own, results)


def _label_of_blank(project: Project, now: Snapshot, cells: dict[str, Any]) -> Any:
    """A blank text is never labelled in the project, so it keeps the file's cell, under the class's present name."""
    columns = project.settings.label_columns
    if len(columns) != 1 or is_blank(cell := cells.get(columns[0])):
        return None
    number = project.settings.file_classes.get(label_key(cell))
    ids = now.classes.resolve(None if number is None else [number])
    return cell if ids is None else now.classes.written(ids)


def training_row(project: Project, now: Snapshot, row: int) -> dict[str, Any]:
    """A mark has its words beside its offsets, so that it survives a spreadsheet that changes line ends."""
    text, classes, ids = project.texts[row], now.classes, now.label_of(row)
    if project.settings.sentiment:
        opinions = opinions_of(now.labels.get(row, NO_LABEL), classes, lambda number: classes.all[number].name)
        return {
            "text": text,
            "label": None if ids is None else classes.written(ids),
            "rationales": None,
            "opinions": as_cell(opinions),
        }
    if ids is None:
        return {"text": text, "label": None, "rationales": None}
    marks = []
    for start, end, *own in now.labels.get(row, NO_LABEL).marks:
        named = {"label": classes.all[heir].name} if own and (heir := classes.heir(own[0])) else {}
        if not is_blank(text[start:end]):
            marks.append({"start": start, "end": end, "text": text[start:end], **named})
    return {"text": text, "label": classes.written(ids), "rationales": marks or None}
