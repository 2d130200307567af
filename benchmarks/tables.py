"""Prints metrics as the manual's Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

from core.evaluation.metrics import Scores, estimate

Measured = Mapping[str, Scores]  # one issue, by level

COLUMNS = {
    "File@1": ("files", "acc@1"),
    "File@5": ("files", "acc@5"),
    "Function@1": ("functions", "acc@1"),
    "Function@5": ("functions", "acc@5"),
    "Function@10": ("functions", "acc@10"),
    "Function MRR": ("functions", "mrr"),
    "Answer recall": ("functions", "recall"),
    "Answer F1": ("functions", "f1"),
}


def values(issues: Iterable[Measured], column: str) -> list[float]:
    level, metric = COLUMNS[column]
    return [issue[level][metric] for issue in issues if level in issue]


def percent(found: Sequence[float], *, interval: bool = True) -> str:
    if not found:
        return "–"
    it = estimate(found)
    mean = f"{100 * it.mean:.1f}"
    return f"{mean} ({100 * it.low:.1f} to {100 * it.high:.1f})" if interval else mean


def gain(after: Sequence[Measured], before: Sequence[Measured], column: str) -> str:
    """The difference, paired by issue."""
    return percent(
        [a - b for a, b in zip(values(after, column), values(before, column), strict=True)]
    )


def print_table(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for cells in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_means(title: str, runs: Mapping[str, Sequence[Measured]]) -> None:
    rows = (
        [name, *(percent(values(issues, column), interval=False) for column in COLUMNS)]
        for name, issues in runs.items()
    )
    print_table(title, ["", *COLUMNS], rows)
