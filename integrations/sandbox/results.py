"""What a run hands back."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Chart:
    """A figure. A title or label is empty unless every panel has one."""

    png: bytes = field(repr=False)
    title: str
    x_label: str
    y_label: str
    has_axes: bool
    plotted: str


@dataclass(frozen=True)
class Result:
    """`output` is what was printed, then the error or the limit that ended the run."""

    ok: bool
    output: str
    charts: tuple[Chart, ...] = ()
