"""`clausewise audit`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from clausewise import data
from clausewise.api import audit as api
from clausewise.cli.options import (
    DataArgument,
    DeviceOption,
    FeatureOption,
    OrderedOption,
    RawOption,
    Reading,
    RowsOption,
    input_paths,
    reads_data,
)
from clausewise.data.audited import with_findings
from clausewise.data.class_list import read_classes
from clausewise.data.table import Record
from clausewise.report.console import tell


@reads_data
def audit(
    reading: Reading,
    source: DataArgument,
    output: RowsOption = None,
    features: FeatureOption = None,
    ordered: OrderedOption = None,
    classes: Annotated[
        str | None, Option(metavar="NAMES|FILE", help="With --ordered, the names from the lowest to the highest.")
    ] = None,
    backbone: Annotated[
        str, Option(metavar="NAME", help="The model that judges the labels, named as for train.")
    ] = "auto",
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same ranking.")] = 0,
    raw: RawOption = False,
    device: DeviceOption = "auto",
) -> None:
    """Rank the rows by how likely their label is wrong."""
    if output:
        data.check_output(output, inputs=input_paths(source, classes))
    dataset = replace(reading, questions=ordered or reading.questions).with_features(features).read(source)
    result = api.run_audit(
        dataset.texts,
        dataset.labels,
        ordered=ordered,
        classes=classes and read_classes(classes),
        backbone=backbone,
        random_state=seed,
        verbose=True,
        device=device,
    )
    summary = " ".join(result.sentences())
    if output:
        data.write_rows(with_findings(dataset, result.to_json(), _left_out(reading, source, dataset)), output, raw=raw)
        tell(f"{summary} Wrote {output}. Correct the labels in it, and give it to train.")
        return
    records = [dataset.records[row.row - 1] for row in result.rows]
    for row in result.rows:
        row.row = dataset.rows[row.row - 1]
    if sys.stdout.isatty():
        from clausewise.report.terminal_audit import show_audit

        show_audit(result)
        return
    # The text and the label are in the result already. Other columns, such as an id, lead back to the row.
    read = {*dataset.label_columns, *(dataset.text_columns if len(dataset.text_columns) == 1 else ())}
    others = ({name: value for name, value in record.items() if name not in read} for record in records)
    data.write_rows(map(data.with_results, others, result.to_json()), None)
    tell(summary)


def _left_out(reading: Reading, source: str, dataset: data.Dataset) -> dict[int, Record]:
    """The rows without a text or a label, so that the output can take the input's place. A pipe is read only once."""
    wanted = {each.row for each in dataset.skipped if each.reason in (data.UNLABELLED, "blank text")}
    if not wanted or not Path(source).is_file():
        return {}
    with data.stream(source, **vars(reading)) as rows:
        return {row.number: row.columns for row in rows if row.number in wanted}
