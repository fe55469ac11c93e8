"""docs/how-it-works/atmix.md's tables and figures, from the stored results of `atmix.py`."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from benchmarks import atmix
from benchmarks.atmix import ATMIX, BACKBONES, DATA, MIXNUMS, PLAIN, RANDOM, RIVALS, SYNONYMS, TARGETS
from benchmarks.claims import FEWEST_PAIRS, Gain, spread
from benchmarks.common import made_by, paragraphs, table
from clausewise.report.plots import BLUE

_BERT = {
    PLAIN: (91.96, 53.86),
    ATMIX: (92.67, 54.41),
    SYNONYMS: (92.24, 54.49),
    "Mixup": (92.05, 53.63),
    "TMix": (92.16, 53.86),
    "SSMix": (92.03, 53.99),
    "TreeMix": (91.33, 54.19),
    "targets correct": (91.96, 53.17),
    "targets all": (91.92, 53.06),
}
PAPER = {
    "bert": _BERT,
    "small": _BERT,
    "albert": {PLAIN: (90.12, 47.49), ATMIX: (91.41, 48.64)},
    "textcnn": {PLAIN: (76.63, 35.08), ATMIX: (76.36, 35.73)},
}
"""The accuracies of its Tables 2 to 4, in the order of DATA."""
PAPERS_TABLE_5 = {
    PLAIN: (69.5, 21.9, 48.0),
    "Mixup": (68.1, 22.0, 45.9),
    "TMix": (63.6, 18.1, 42.4),
    "SSMix": (65.1, 20.2, 42.9),
    ATMIX: (70.0, 22.3, 48.7),
}
TABLE_5_COLUMNS = (("sentences", "acc@1@1"), ("reviews", "acc@1@1"), ("reviews", "acc@3@3"))
PLOTTED_LEAD = 0.005
"""Figures 3 and 4 come without numbers, so their leads are taken to be like those of Table 2."""
MOST_DRIFT = 0.01
BERTS = ("bert", "small")

LEADS = {
    "ATMIX makes BERT more accurate (Table 2)": ("bert", [PLAIN]),
    "ATMIX makes ALBERT more accurate (Table 3)": ("albert", [PLAIN]),
    "ATMIX makes TextCNN more accurate (Table 3)": ("textcnn", [PLAIN]),
    "ATMIX beats four other ways of mixing (Table 2)": ("small", RIVALS),
    "It is best to mix only the rows that the model gets wrong (Table 4)": ("small", TARGETS),
    "It is best to keep two mixes of each such row (Figure 3)": ("small", MIXNUMS),
    "Choosing the mixes by DSA beats choosing them at random (Figure 4)": ("small", [RANDOM]),
}
"""The claims that ATMIX is ahead: the backbone on which each is tested, and the methods that ATMIX must lead."""


def runs(backbone, method, data):
    """Those that are stored, by seed."""
    stored = atmix.results(backbone, data).runs
    return {seed: run for seed in range(BACKBONES[backbone].seeds) if (run := stored.get(atmix.key(method, seed)))}


class Paired(NamedTuple):
    """A gain, and how many pairs of runs it comes from."""

    gain: Gain | None
    runs: int

    @classmethod
    def of(cls, scores):
        """From the two scores of each pair."""
        return cls(Gain.over_runs(*np.transpose(scores)) if scores else None, len(scores))


def right_rows(found):
    """The test rows of these runs, end to end."""
    return np.concatenate([np.isin(np.arange(run["test_rows"]), run["wrong"], invert=True) for run in found])


def pairs_of(backbone, method, other, data):
    """A pair of runs for each data set and seed that both methods have run."""
    both = [(runs(backbone, method, name), runs(backbone, other, name)) for name in data]
    return [(ours[seed], theirs[seed]) for ours, theirs in both for seed in ours if seed in theirs]


def paired(backbone, method, other, data=DATA):
    """The gain in accuracy over the pairs of runs, or over their test rows if the pairs are too few."""
    pairs = pairs_of(backbone, method, other, data)
    if 0 < len(pairs) < FEWEST_PAIRS and all("wrong" in run for pair in pairs for run in pair):
        return Paired(Gain.over_rows(*map(right_rows, zip(*pairs, strict=True))), len(pairs))
    return Paired.of([[run["accuracy"] for run in pair] for pair in pairs])


def judged(claim, backbone, papers, pair, *claimed, **rule):
    outcome = [str(pair.gain), pair.gain.verdict(*claimed, **rule)] if pair.runs else ["", "not run"]
    return [claim, BACKBONES[backbone].title, papers, *outcome, pair.runs]


def lead_claim(claim, backbone, others):
    """Both for the paper and for us, the lead is that over the method that does best on the mean."""
    pairs = [paired(backbone, ATMIX, other) for other in others]
    closest = min(pairs, key=lambda pair: pair.gain.mean if pair.runs else -np.inf)
    paper = PAPER[backbone]
    if not set(others) <= set(paper):
        return judged(claim, backbone, "A plot", closest, PLOTTED_LEAD)
    lead = min(np.mean(np.subtract(paper[ATMIX], paper[other])) for other in others)
    return judged(claim, backbone, f"{lead:+z.1f}", closest, lead / 100)


def class_ratios(run):
    """Negative to positive rows in each epoch, mixes included."""
    if unknown := {name for epoch in run["class_ratio"] for name in epoch} - set(run["classes"]):
        raise ValueError(f"The history counts mixes of {sorted(unknown)}, which are not among the classes.")
    mixed = np.multiply(run["mixed_rows"], [epoch.get("negative", 0) for epoch in run["class_ratio"]])
    negative = run["classes"]["negative"] + mixed
    return negative / (run["rows"] - negative)


def agreement(data, metric, run, ranking="attention"):
    return run[data][ranking][metric]


def other_claims():
    lead = np.mean(np.subtract(_BERT[SYNONYMS], _BERT[ATMIX]))
    pair = paired("small", SYNONYMS, ATMIX)
    yield judged(
        "Synonyms in the mixes add little (Table 2)", "small", f"{lead:+z.1f}", pair, PLOTTED_LEAD, absent=True
    )

    for of_one_claim in zip(*map(claims_on_attention_and_mixes, BERTS), strict=True):
        yield of_one_claim[0]
        yield from (["", *row[1:]] for row in of_one_claim[1:])


def claims_on_attention_and_mixes(bert):
    lead = PAPERS_TABLE_5[ATMIX][0] - PAPERS_TABLE_5[PLAIN][0]
    pairs = pairs_of(bert, ATMIX, PLAIN, DATA[:1])
    pair = Paired.of([[agreement(*TABLE_5_COLUMNS[0], run) for run in both] for both in pairs])
    claim = "After ATMIX, attention finds the deciding clause more often (Table 5)"
    yield judged(claim, bert, f"{lead:+z.1f}", pair, lead / 100)

    binary = runs(bert, ATMIX, DATA[0]).values()
    pair = Paired.of([[run["mixed_rows"][epoch] / run["rows"][0] for epoch in (1, -1)] for run in binary])
    yield judged("The mixes get fewer as training goes on (Figure 5)", bert, "A plot", pair, 0)

    drifts = [np.abs(ratios / ratios[0] - 1).max() for ratios in map(class_ratios, binary)]
    claim = "The mixes barely change the ratio of the classes (Figure 5)"
    pair = Paired.of([[drift, 0] for drift in drifts])
    yield judged(claim, bert, "At most 1", pair, MOST_DRIFT, least=MOST_DRIFT, absent=True)


def claims():
    rows = [*(lead_claim(claim, *test) for claim, test in LEADS.items()), *other_claims()]
    return table(["Claim", "Tested on", "Paper", "Ours (95% interval)", "Result", "Pairs of runs"], rows)


def accuracies(backbones):
    def cells(backbone, method, data):
        scores = [run["accuracy"] for run in runs(backbone, method, data).values()]
        pair, papers = paired(backbone, method, PLAIN, [data]), PAPER[backbone].get(method)
        return [
            f"{spread(scores)}, n={len(scores)}" if scores else "not run",
            pair.gain if pair.runs and method != PLAIN else "",
            f"{papers[DATA.index(data)]:.2f}" if papers else "",
        ]

    rows = [
        [f"**{BACKBONES[backbone].title}**" if method == PLAIN else "", method]
        + [cell for data in DATA for cell in cells(backbone, method, data)]
        for backbone in backbones
        for method in BACKBONES[backbone].methods
    ]
    return table(["Backbone", "Method", *(cell for data in DATA for cell in (data, "Over plain", "Paper"))], rows)


def table_5():
    def cells(found, ranking="attention"):
        return [spread([agreement(*column, run, ranking) for run in found]) for column in TABLE_5_COLUMNS]

    rows = [
        [
            f"**{BACKBONES[backbone].title}**" if method == PLAIN else "",
            method,
            *cells(found),
            " / ".join(map(str, PAPERS_TABLE_5.get(method, ()))),
        ]
        for backbone in BERTS
        for method in atmix.TABLE_5
        if (found := runs(backbone, method, DATA[0]).values())
    ]
    if first := [*runs("small", PLAIN, DATA[0]).values()][:1]:
        rows += [["**No model**", "a random clause", *cells(first, "random"), ""]]
        rows += [["", "the longest clause", *cells(first, "longest"), ""]]
    return table(["Backbone", "Method", "Sentences ACC@1@1", "Reviews ACC@1@1", "Reviews ACC@3@3", "Paper"], rows)


def figure_5():
    figure = Figure(figsize=(9, 2.6 * len(BERTS)), layout="constrained")
    ratios = []
    for bert, part in zip(BERTS, figure.subfigures(len(BERTS)), strict=True):
        panels = [(data, "Training rows", lambda run: run["rows"]) for data in DATA if runs(bert, ATMIX, data)]
        panels += [(DATA[0], "Negative to positive rows", class_ratios)]
        for axes, (data, measure, series) in zip(part.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            for values in map(series, runs(bert, ATMIX, data).values()):
                axes.plot(range(1, len(values) + 1), values, ".-", color=BLUE, alpha=0.7)
                axes.axhline(values[0], color="black", linewidth=0.8, linestyle="--")
            axes.set(title=f"{BACKBONES[bert].title} on {data}", xlabel="Epoch", ylabel=measure)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        ratios.append(axes)
    ratios[0].sharey(ratios[1])  # On a scale of its own, a change of 0.2% would look large.
    ratios[1].autoscale()
    return figure


def sections():
    def section(marker, text, backbones, data=DATA):
        found = [run for name in backbones for each in data for run in atmix.results(name, each).runs.values()]
        only = "" if data == DATA else f" --data {' '.join(data)}"
        source = [made_by(f"atmix {' '.join(backbones)}{only}", found)] if found else []
        return "how-it-works/atmix.md", marker, paragraphs(text, *source)

    three = ["bert", "albert", "textcnn"]
    yield section("claims", claims(), BACKBONES)
    yield section("backbones", accuracies(three), three)
    yield section("grid", accuracies(["small"]), ["small"])
    yield section("table 5", table_5(), BERTS, DATA[:1])


def figures():
    yield "atmix-epochs.png", figure_5()
