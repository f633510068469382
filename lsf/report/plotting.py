"""What all plots share: their look, their colours and their three files."""

import contextlib
import csv
import io
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from lsf.files import csv_text, write_file
from lsf.report.tables import printable

WIDTH = 7.0
"""Inches: the two columns of an article."""
INK, FAINT = "#222222", "#e4e4e4"
DASHES = ("-", "--", ":", "-.")

# Okabe and Ito's colours, then some of Paul Tol's: both sets stay apart for the colour-blind.
BLUE, VERMILION, GREEN, ORANGE, PINK, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
GREY, INDIGO, WINE, OLIVE = "#666666", "#332288", "#882255", "#999933"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, GREY, INDIGO, WINE, OLIVE)
_USUAL_COLOURS = {
    "lsf": BLUE, "lsf-mixfs": VERMILION, "lsf-simple": GREEN, "lsf-mixfs-fresh": ORANGE, "lsf-alone": SKY,
    "q-lambda": GREY, "q-lambda-tuned": PINK,
    "dual": BLUE, "dual-literal": SKY, "translated-only": ORANGE, "target-only": GREY,
    "scratch": GREY, "planning": BLUE, "translation": ORANGE, "gait": SKY, "accelerating": VERMILION,
    "freeing": GREEN, "feedback": INDIGO, "linear": ORANGE,
}  # fmt: skip
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.titley": 1.0,  # A fixed place spares a search for one at every drawing.
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "legend.frameon": False,
    "text.parse_math": False,  # A $ in a user's name is only a $.
    "svg.fonttype": "none",
    "svg.hashsalt": "lsf",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}
_LONGEST_LABEL = 56


class Plot(NamedTuple):
    name: str
    """Of its files."""
    caption: str
    figure: Figure
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]

    def save(self, folder: Path) -> bytes:
        """Writes the PDF, the SVG and the CSV, and returns the SVG."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows(map(_field, row) for row in itertools.chain([self.header], self.rows))
        write_file(folder / f"{self.name}.csv", text.getvalue())
        for kind, date in (("pdf", "CreationDate"), ("svg", "Date")):
            image = io.BytesIO()
            self.figure.savefig(image, format=kind, metadata={date: None})
            self.figure.set_layout_engine(None)  # Laying out costs more than drawing, so do it once.
            write_file(folder / f"{self.name}.{kind}", image.getvalue())
        return image.getvalue()


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The SVG keeps text as text, so a browser shows what the PDF's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure((width, height), layout="constrained")


def add_legend(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """Below the plot, which keeps its size."""
    labels = [short(label) for label in entries]
    columns = max(1, int(figure.get_figwidth() / (0.55 + 0.062 * max(map(len, labels)))))
    rows = math.ceil(len(labels) / columns)
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.17 * rows)
    figure.legend(entries.values(), labels, loc="outside lower center", ncols=math.ceil(len(labels) / rows))


def colours(names: Sequence[str]) -> list[str]:
    """A bundled method or strategy has its own colour. Repeats and other names take those left over."""
    chosen: dict[int, str] = {}
    for index, name in enumerate(names):
        if name in _USUAL_COLOURS and _USUAL_COLOURS[name] not in chosen.values():
            chosen[index] = _USUAL_COLOURS[name]
    spare = itertools.chain(
        [each for each in PALETTE if each not in chosen.values()], itertools.cycle(PALETTE)
    )
    return [chosen.get(index) or next(spare) for index in range(len(names))]


def short(text: str, longest: int = _LONGEST_LABEL) -> str:
    """Keeps both ends, since names that are alike often differ at the end."""
    half = longest // 2
    return printable(text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}")


def plain_ticks(axis: Axis) -> None:
    """For a logarithmic axis whose data are in: few ticks, written as plain numbers."""
    low, high = axis.get_view_interval()
    if high < 4 * low:
        axis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5, 10)))
    else:
        subs = (1, 2, 5) if high < 20 * low else (1, 3) if high < 150 * low else (1,)
        axis.set_major_locator(LogLocator(subs=subs, numticks=8))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))


def _field(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.9g}"
    return csv_text(value)
