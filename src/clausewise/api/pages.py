"""Where an operation writes its page."""

from pathlib import Path

from clausewise.data import check_output


def page_path(report: str | Path | None) -> Path | None:
    """The checked path of the page that `report` names, if it names one."""
    if not report:
        return None
    check_output(page := Path(report).expanduser(), formats=[".html"])
    return page
