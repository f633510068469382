"""Plots of the headline measures with their intervals: method by method, and along a sweep."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lsf.experiments.study import HEADLINES, STATISTICS, Sample, Series, Topic
from lsf.files import file_name
from lsf.report.plotting import Plot, add_legend, colours, new_figure, plain_ticks, short
from lsf.report.tables import title_of

_MOST_DOTS = 50
_ARROWS = " An arrow marks an interval that unsolved runs leave open."
_MARKERS = "osD^v"
_HEADER = ("task", "method", "measure", "runs", "value", "low", "high", "bound")


def method_intervals(topics: Sequence[Topic], shown: Mapping[Series, str]) -> Iterator[Plot]:
    for kind, names in HEADLINES.items():
        lines: list[tuple[Topic, Sample | None]] = []
        for topic in (topic for topic in topics if topic.kind == kind):
            samples = [sample for sample in topic.samples if sample.finished and sample.series in shown]
            if any(len(sample.finished) > 1 for sample in samples):
                lines += [(topic, sample) for sample in (None, *samples)]
        if not lines:
            continue
        figure, rows = new_figure(0.6 + 0.19 * len(lines)), []
        panels = figure.subplots(1, len(names), squeeze=False, gridspec_kw={"wspace": 0.06})[0]
        for axes, name in zip(panels, names, strict=True):
            for y, (topic, sample) in enumerate(lines):
                if sample is not None:
                    _draw_interval(axes, y, sample, name, shown[sample.series])
                    rows.append(_row(topic, sample, name))
            axes.set(xlabel=title_of(name), ylim=(len(lines) - 0.4, -0.5), yticks=[])
            axes.grid(axis="x")
            if kind in ("maze", "steps"):
                axes.set_xscale("log")
                plain_ticks(axes.xaxis)
        labels = [short(sample.series.label if sample else topic.name, 40) for topic, sample in lines]
        panels[0].set_yticks(range(len(lines)), labels)
        panels[0].tick_params(left=False)
        for label, (_, sample) in zip(panels[0].get_yticklabels(), lines, strict=True):
            label.set_fontweight("normal" if sample else "bold")
        caption = (
            f"The {STATISTICS[kind]} over runs, with its 95 % bootstrap interval. "
            f"Up to {_MOST_DOTS} runs are also shown one by one, as small dots."
        )
        yield Plot(f"intervals-{kind}", caption + _ARROWS * (kind == "maze"), figure, _HEADER, rows)


def sweep_plots(topics: Sequence[Topic]) -> Iterator[Plot]:
    """The setting with the most values runs along x, and each choice of the others has a line."""
    for number, topic in enumerate(topics, 1):
        samples = [sample for sample in topic.samples if sample.series.variant.swept]
        if not any(sample.finished for sample in samples):
            continue
        values = _swept_values(samples)
        key = max(values, key=lambda each: len(values[each]))
        lines: dict[str, list[Sample]] = {}
        for sample in samples:
            swept = sample.series.variant.swept
            if key in swept:
                others = (f"{name}={value}" for name, value in swept.items() if name != key)
                lines.setdefault(" ".join([sample.series.name, *others]), []).append(sample)
        names, figure, handles = HEADLINES[topic.kind], new_figure(2.6), {}
        paint = colours([line[0].series.variant.method for line in lines.values()])
        for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
            for index, (label, line) in enumerate(lines.items()):
                # Lines are set a little apart, so that their intervals do not hide each other.
                x = np.array([values[key].index(sample.series.variant.swept[key]) for sample in line])
                x = x + 0.25 * (index - (len(lines) - 1) / 2) / len(lines)
                estimates = [sample.estimate(name) for sample in line]
                value, low, high = np.array([each[:3] for each in estimates]).T
                ends = np.where(
                    np.isinf(high),
                    [sample.measures[name].max() if sample.finished else np.nan for sample in line],
                    high,
                )
                axes.vlines(x, low, ends, color=paint[index])
                unbounded = np.isinf(high) | [bool(each.bound) for each in estimates]
                axes.plot(
                    x[unbounded], np.fmax(ends, value)[unbounded], linestyle="", marker=10, color=paint[index]
                )
                marker = _MARKERS[index % len(_MARKERS)]
                (handles[label],) = axes.plot(x, value, color=paint[index], marker=marker, markersize=4)
            axes.set_xticks(range(len(values[key])), [short(str(value), 14) for value in values[key]])
            axes.set(xlabel=short(key), ylabel=title_of(name))
            axes.grid(axis="y")
        figure.suptitle(short(topic.name), size="large")
        add_legend(figure, handles)
        rows = [
            (*_row(topic, sample, name), *(sample.series.variant.swept.get(each, "") for each in values))
            for name in names
            for sample in samples
        ]
        caption = f"The sweep: the {STATISTICS[topic.kind]} over runs, with its 95 % bootstrap interval."
        caption += _ARROWS * (topic.kind == "maze")
        yield Plot(f"sweep-{number}-{file_name(topic.name)}", caption, figure, (*_HEADER, *values), rows)


def _draw_interval(axes: Axes, y: int, sample: Sample, name: str, colour: str) -> None:
    runs, (value, low, high, _) = sample.measures[name], sample.estimate(name)
    if len(runs) <= _MOST_DOTS:
        spread = y + np.linspace(-0.25, 0.25, len(runs) + 2)[1:-1]
        axes.plot(runs, spread, "o", color=colour, alpha=0.35, markersize=2.5, markeredgewidth=0)
    if high == np.inf:
        high = runs.max()
        axes.plot(high, y, marker=9, color=colour, markersize=8)
    axes.plot([low, high], [y, y], color=colour, linewidth=2, solid_capstyle="butt")
    axes.plot(value, y, "o", color=colour, markersize=6, markeredgecolor="white", markeredgewidth=0.7)


def _row(topic: Topic, sample: Sample, name: str) -> tuple[Any, ...]:
    return topic.name, sample.series.label, name, len(sample.finished), *sample.estimate(name)


def _swept_values(samples: Sequence[Sample]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for sample in samples:
        for key, value in sample.series.variant.swept.items():
            if value not in values.setdefault(key, []):
                values[key].append(value)
    return values
