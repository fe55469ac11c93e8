"""docs/how-it-works/atmix.md's tables and figures, from the stored results of `atmix.py`."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from benchmarks.atmix import PAPERS, SST, TABLE_2_DATA, stored
from benchmarks.claims import difference, spread, verdict
from benchmarks.common import made_by, paragraphs, table
from clausewise.report.plots import BLUE

# The paper's accuracies. Table 2 is in the order of TABLE_2_DATA; Table 3 gives plain, mixnum 1 and mixnum 2.
TABLE_2 = {
    "plain": [91.96, 53.86, 89.96, 92.05, 56.85],
    "Mixup": [92.05, 53.63, 89.03, 92.07, 56.56],
    "TMix": [92.16, 53.86, 90.25, 92.21, 56.64],
    "SSMix": [92.03, 53.99, 90.37, 92.28, 56.30],
    "TreeMix": [91.33, 54.19, 90.31, 92.23, 56.41],
    PAPERS: [92.24, 54.49, 90.73, 92.48, 57.05],
    "synnum 0": [92.67, 54.41, 90.90, 92.61, 56.96],
}
TABLE_3 = {
    "textcnn-sst2": [76.63, 77.05, 76.36],
    "textcnn-sst5": [35.08, 36.82, 35.73],
    "textcnn-imdb": [82.83, 82.64, 83.62],
    "albert-sst2": [90.12, 91.32, 91.41],
    "albert-sst5": [47.49, 49.19, 48.64],
    "albert-imdb": [90.41, 90.51, 90.05],
    "bert-sst2": [91.96, 92.07, 92.24],
    "bert-sst5": [53.86, 54.43, 54.49],
    "bert-imdb": [89.96, 90.79, 90.73],
}
TABLE_4 = {"targets correct": [91.96, 53.17], "targets all": [91.92, 53.06]}
PLOTTED_LEAD = 0.005
"""Figures 3 and 4 come without numbers, so their leads are taken to be like Table 2's."""
MOST_DRIFT = 0.01


def papers_accuracies(name):
    """By method, for the experiment of that name."""
    backbone, _, data = name.partition("-")
    found = dict(zip(["plain", "mixnum 1", PAPERS], TABLE_3.get(name, []), strict=False))
    if backbone == "bert":
        place = TABLE_2_DATA.index(data)
        found |= {method: row[place] for method, row in (TABLE_2 | TABLE_4).items() if place < len(row)}
    return found


def papers_lead(name, ours, other):
    found = papers_accuracies(name)
    return found[ours] - found[other] if {ours, other} <= set(found) else None


def scores(methods, method):
    """An experiment's accuracies by seed, if that method was run."""
    if method == "plain":
        return next((result["scores"]["plain"] for result in methods.values()), None)
    return methods[method]["scores"]["method"] if method in methods else None


def comparisons():
    """Each claim, with the experiments and the methods of which the first should beat the second."""

    def pairs(backbone, names, ours, others):
        return [(f"{backbone}-{data}", first, second) for data in names for first in ours for second in others]

    three, mixnums = (*SST, "imdb"), ["mixnum 1", PAPERS]
    return {
        "ATMIX helps TextCNN (Table 3)": pairs("textcnn", three, mixnums, ["plain"]),
        "ATMIX helps ALBERT (Table 3)": pairs("albert", three, mixnums, ["plain"]),
        "ATMIX helps BERT (Table 2)": pairs("bert", TABLE_2_DATA, [PAPERS, "synnum 0"], ["plain"]),
        "ATMIX beats four other methods (Table 2)": pairs(
            "bert", TABLE_2_DATA, ["synnum 0"], ["Mixup", "TMix", "SSMix", "TreeMix"]
        ),
        "Misclassified rows are the best targets (Table 4)": pairs("bert", SST, ["synnum 0"], TABLE_4),
        "`mixnum` 2 is best (Figure 3)": pairs("bert", SST, [PAPERS], [f"mixnum {n}" for n in (1, 3, 4, 5)]),
        "DSA beats random choice (Figure 4)": [
            pair for backbone in ("textcnn", "bert") for pair in pairs(backbone, SST, [PAPERS], ["random"])
        ],
    }


def accuracy_claims(experiments):
    for claim, pairs in comparisons().items():
        leads = [lead for pair in pairs if (lead := papers_lead(*pair)) is not None]
        rows = []
        for name, ours, other in pairs:
            pair = [scores(experiments.get(name, {}), method) for method in (ours, other)]
            if all(pair):
                # Where the paper's own cell shows no lead, its claim rests on the others.
                claimed = max(papers_lead(name, ours, other) or 0, np.mean(leads)) / 100 if leads else PLOTTED_LEAD
                rows.append([f"{name}, {ours}", difference(*pair), verdict(*pair, claimed)])
        theirs = f"{min(leads):+.1f} to {max(leads):+.1f}" if leads else "A plot"
        yield claim, theirs, rows or [["Needs a GPU", "", "untested"]]


def by_epoch(result, key):
    """Shape (seeds, epochs)."""
    return np.array([[epoch[key] for epoch in history] for history in result["history"]])


def class_ratios(result):
    """Negative to positive rows, mixes included; shape (seeds, epochs)."""
    shares, rows = by_epoch(result, "class_ratio"), by_epoch(result, "rows")
    if unknown := {name for epoch in shares.flat for name in epoch} - set(result["classes"]):
        raise ValueError(f"The history counts mixes of {sorted(unknown)}, which are not among the classes.")
    # The validation split is stratified, so the original rows have the file's class shares.
    given = rows[:, :1] * result["classes"]["negative"] / sum(result["classes"].values())
    negative = given + by_epoch(result, "mixed_rows") * [[epoch.get("negative", 0) for epoch in run] for run in shares]
    return negative / (rows - negative)


def papers_runs(experiments):
    return {name: methods[PAPERS] for name, methods in experiments.items() if PAPERS in methods}


def epoch_claims(experiments):
    dwindling, drifting = [], []
    for name, result in papers_runs(experiments).items():
        shares = by_epoch(result, "mixed_rows") / by_epoch(result, "rows")[:, :1]
        pair = shares[:, 1].tolist(), shares[:, -1].tolist()
        dwindling.append([f"{name}, fall from epoch 2 to the last", difference(*pair), verdict(*pair, 0)])
        if len(result["classes"]) == 2:
            ratios = class_ratios(result)
            pair = np.abs(ratios / ratios[:, :1] - 1).max(1).tolist(), [0] * len(ratios)
            outcome = verdict(*pair, MOST_DRIFT, least=MOST_DRIFT, absent=True)
            drifting.append([f"{name}, largest change in a run", difference(*pair), outcome])
    yield "The mixes dwindle, in % of the rows (Figure 5)", "A plot", dwindling
    yield "The class ratio barely moves, in % (Figure 5)", "At most 1", drifting


def claims(experiments):
    rows = [
        [*(["", ""] if place else [f"**{claim}**", theirs]), *row]
        for claim, theirs, lines in [*accuracy_claims(experiments), *epoch_claims(experiments)]
        for place, row in enumerate(lines)
    ]
    return table(["Claim", "Paper", "Experiment", "Ours (95% interval)", "Result"], rows)


def accuracies(experiments):
    rows = []
    for name, methods in experiments.items():
        paper = {method: f"{value:.1f}" for method, value in papers_accuracies(name).items()}
        tfidf = np.mean(next(iter(methods.values()))["scores"]["TF-IDF"])
        rows.append([f"**{name}**", "plain", spread(scores(methods, "plain")), "", "", "", paper.get("plain", "")])
        for method, result in methods.items():
            ours, plain, control = (result["scores"].get(each) for each in ("method", "plain", "control"))
            donors = f"{by_epoch(result, 'top_donors')[:, 1].max():.0%}" if "atmix" in result["augment"] else ""
            gains = difference(ours, plain), difference(ours, control) if control else ""
            rows.append(["", method, spread(ours), *gains, donors, paper.get(method, "")])
        rows.append(["", "TF-IDF", f"{100 * tfidf:.1f}", "", "", "", ""])
    header = ["Experiment", "Method", "Accuracy", "Over plain", "Over the same steps", "Top ten donors", "Paper"]
    return table(header, rows)


def figure_5(experiments):
    runs, figure = papers_runs(experiments), Figure(figsize=(9, 2.8), layout="constrained")
    panels = [(name, "Training rows", by_epoch(result, "rows")) for name, result in runs.items()]
    panels += [(name, "Negative to positive", class_ratios(r)) for name, r in runs.items() if len(r["classes"]) == 2]
    for axes, (name, measure, series) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        axes.plot(range(1, series.shape[1] + 1), series.T, ".-", color=BLUE, alpha=0.7)
        axes.axhline(series[0, 0], color="black", linewidth=0.8, linestyle="--")
        axes.set(title=name, xlabel="Epoch", ylabel=measure)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def sections():
    experiments, page = stored(), "how-it-works/atmix.md"
    source = made_by("atmix textcnn", [result for methods in experiments.values() for result in methods.values()])
    yield page, "claims", paragraphs(claims(experiments), source)
    yield page, "accuracy", paragraphs(accuracies(experiments), source)


def figures():
    yield "atmix-epochs.png", figure_5(stored())
