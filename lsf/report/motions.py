"""Plots of a learned motion: its footfalls, its joints against their limits, and its reward's terms."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from lsf.arrays import Floats, Store
from lsf.experiments.study import Series, Topic
from lsf.files import file_name
from lsf.fusion.library import Record
from lsf.report.plotting import BLUE, FAINT, INK, VERMILION, Plot, add_legend, new_figure, short
from lsf.report.tables import title_of

_ROW_HEIGHT = 0.15
_TESTED = {"speed", "turning_rate"}


def motion_plots(topics: Sequence[Topic]) -> Iterator[Plot]:
    """Of the best method's first run, which is the one that `render` and `export` take."""
    for number, topic in enumerate(topics, 1):
        samples = [sample for sample in topic.samples if 0 in sample.finished]
        if topic.kind == "motion" and samples:
            sample = max(samples, key=lambda each: each.merit)
            record, name = sample.finished[0], f"{number}-{file_name(topic.name)}"
            title = f"{short(topic.name, 30)}: {short(sample.series.label)}, run 0"
            if "gait" in record.about:
                yield from _gait_plots(record, name, title)
            if terms := _under(record, "terms/"):
                yield _terms_plot({term: float(each[0]) for term, each in terms.items()}, name, title)


def progress_plots(topics: Sequence[Topic], shown: Mapping[Series, str]) -> Iterator[Plot]:
    """The figures that a task measured while it learned, against its steps."""
    for number, topic in enumerate(topics, 1):
        curves = [
            (sample.series, run, name, curve)
            for sample in topic.begun
            for run, record in sample.begun.items()
            for name, curve in _under(record, "curve/").items()
            if sample.series in shown
        ]
        if not (names := list(dict.fromkeys(name for _, _, name, _ in curves))):
            continue
        figure, lines = new_figure(1.7), {}
        panels = dict(zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True))
        for series, _, name, curve in curves:
            (lines[series.label],) = panels[name].plot(*curve.T, color=shown[series], linewidth=0.8)
        for name, axes in panels.items():
            axes.set(xlabel="control steps", ylabel=title_of(name), xlim=0)
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.grid(axis="y")
        figure.suptitle(short(topic.name), size="medium")
        add_legend(figure, lines)
        rows = [(each.label, run, name, *row) for each, run, name, curve in curves for row in curve.tolist()]
        header = "method", "run", "measure", "steps", "value"
        caption = "Measured while learning, with a line for each run."
        if not _TESTED.isdisjoint(names):
            caption += " A point is one episode from rest, with learning off, of the busiest behaviour."
        yield Plot(f"progress-{number}-{file_name(topic.name)}", caption, figure, header, rows)


def _gait_plots(record: Record, name: str, title: str) -> Iterator[Plot]:
    gait, feet, joints = _under(record, "gait/"), record.about["gait"]["feet"], record.about["gait"]["joints"]
    time = gait["time"]
    if feet and len(time) > 1:
        figure = new_figure(0.75 + _ROW_HEIGHT * len(feet))
        axes, tick = figure.subplots(), time[1] - time[0]
        for row, touching in enumerate(gait["touching"].T):
            edges = np.flatnonzero(np.diff(touching, prepend=False, append=False)).reshape(-1, 2)
            axes.broken_barh(
                [(time[a], (b - a) * tick) for a, b in edges], (row - 0.35, 0.7), color=INK, lw=0
            )
        _label_rows(axes, feet)
        axes.set(xlabel="time (s)", xlim=(time[0], time[-1] + tick), title=title)
        caption = (
            "Footfalls: when each body touches the floor. A motion that repeats is shown for two strides."
        )
        rows = np.column_stack([time, gait["touching"]]).tolist()
        yield Plot(f"footfalls-{name}", caption, figure, ("time", *feet), rows)

    figure = new_figure(0.9 + _ROW_HEIGHT * len(joints))
    left, right = figure.subplots(1, 2, sharey=True)
    _draw_ranges(left, gait["angles"], gait["angle_limits"], "angle (rad)")
    gait.setdefault("torques", np.full(gait["angles"].shape, np.nan))
    _draw_ranges(right, gait["torques"], gait["torque_limits"], "torque (N m)")
    _label_rows(left, joints)
    right.tick_params(left=False)
    figure.suptitle(title, size="medium")
    legend = {
        "least to most": Line2D([], [], color=BLUE, lw=1),
        "middle half of the time": Line2D([], [], color=BLUE, lw=4),
    }
    add_legend(figure, {"limits": Patch(color=FAINT)} | legend)
    header = ("time", *(f"{joint} {what}" for what in ("angle", "torque") for joint in joints))
    rows = np.column_stack([time, gait["angles"], gait["torques"]]).tolist()
    caption = "Each joint's angle and torque against its limits, over the same time. The CSV has every tick."
    yield Plot(f"joints-{name}", caption, figure, header, rows)


def _draw_ranges(axes: Axes, values: Floats, limits: Floats, label: str) -> None:
    rows, (least, low, high, most) = range(len(limits)), np.percentile(values, [0, 25, 75, 100], axis=0)
    axes.barh(rows, np.ptp(limits, axis=1), 0.75, limits[:, 0], color=FAINT)
    axes.hlines(rows, least, most, color=BLUE, linewidth=1)
    axes.hlines(rows, low, high, color=BLUE, linewidth=4)
    axes.use_sticky_edges = False
    axes.set_xlabel(label)


def _terms_plot(terms: dict[str, float], name: str, title: str) -> Plot:
    ordered = sorted(terms.items(), key=lambda item: -item[1])
    total, values = math.fsum(map(abs, terms.values())) or 1.0, [value for _, value in ordered]
    figure = new_figure(0.75 + 1.2 * _ROW_HEIGHT * len(terms))
    axes = figure.subplots()
    bars = axes.barh(range(len(terms)), values, color=[BLUE if each > 0 else VERMILION for each in values])
    axes.bar_label(bars, [f"{abs(value) / total:.0%}" for value in values], padding=3)
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.use_sticky_edges = False
    axes.margins(x=0.08)
    _label_rows(axes, [term for term, _ in ordered])
    axes.set(xlabel="reward per episode", title=title)
    caption = (
        "What each weighted term adds to the best behaviour's reward, and its share of the terms' sizes."
    )
    rows = [(term, value, abs(value) / total) for term, value in ordered]
    return Plot(f"terms-{name}", caption, figure, ("term", "reward", "share"), rows)


def _label_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [short(name, 28) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(left=False)


def _under(record: Record, prefix: str) -> Store:
    return {
        name.removeprefix(prefix): each for name, each in record.arrays.items() if name.startswith(prefix)
    }
