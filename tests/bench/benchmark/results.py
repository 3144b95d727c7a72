"""A measurement's outcome, as a row of a Markdown table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

HEADER = (
    "| Work | Size | Measured | Against | Which is | Ratio | Target | Met |\n"
    "|---|--:|--:|---|--:|--:|--:|---|"
)


def seconds(value: float) -> str:
    if value >= 1:
        return f"{value:.2f} s"
    return f"{value * 1e3:.2f} ms" if value >= 1e-3 else f"{value * 1e6:.2f} µs"


def megabytes(value: float) -> str:
    return f"{value / 1e6:.1f} MB"


def byte_count(value: float) -> str:
    return f"{value:,.0f} B"


@dataclass(frozen=True)
class Row:
    """`target` is the most that measured / baseline may be; None just reports the ratio."""

    work: str
    size: int | None
    measured: float
    against: str
    baseline: float
    target: float | None
    unit: Callable[[float], str] = seconds

    @property
    def met(self) -> bool | None:
        return None if self.target is None else self.measured <= self.target * self.baseline

    def __str__(self) -> str:
        cells = [
            self.work,
            "" if self.size is None else f"{self.size:,}",
            self.unit(self.measured),
            self.against,
            self.unit(self.baseline),
            f"{self.measured / self.baseline:.3g}" if self.baseline else "",
            "" if self.target is None else f"≤ {self.target:g}",
            {None: "", True: "yes", False: "**no**"}[self.met],
        ]
        return f"| {' | '.join(cells)} |"


Rows = Iterator[Row]
