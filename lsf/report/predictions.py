"""The one-step prediction error of the paper's models, against the steps that they have seen."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lsf.arrays import Floats
from lsf.experiments.statistics import mean_band
from lsf.experiments.study import Series, Topic
from lsf.report.plotting import Plot, add_legend, new_figure, plain_ticks, short

_TASKS_ABREAST = 3
_EDGES = np.array([0, 4, 8, 16, 32, 64, 128, 256, 512, 1000])
"""Of the bins of steps. They widen, since the error changes fastest at first."""
_CAPTION = (
    "The model's squared error in predicting the next features, ‖φ′ − prediction‖², before it learns from "
    "that step: the mean over runs, with its 95 % band. Each model is scored on its own method's steps."
)


def prediction_plots(topics: Sequence[Topic], shown: Mapping[Series, str]) -> Iterator[Plot]:
    logged = [(topic, curves) for topic in topics if (curves := _curves(topic, shown))]
    for first in range(0, len(logged), _TASKS_ABREAST):
        group, figure, lines = logged[first : first + _TASKS_ABREAST], new_figure(2.3), {}
        rows: list[tuple[Any, ...]] = []
        panels = figure.subplots(1, len(group), sharey=True, squeeze=False)[0]
        for axes, (topic, curves) in zip(panels, group, strict=True):
            for series, runs in curves.items():
                mean, low, high = band = mean_band(runs)
                x, colour = (_EDGES[:-1] + 1 + _EDGES[1:]) / 2, shown[series]
                axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
                (lines[series.label],) = axes.plot(x, mean, "o-", color=colour, markersize=2)
                counts = np.isfinite(runs).sum(axis=0)
                points = zip(_EDGES[:-1] + 1, _EDGES[1:], counts, *band.tolist(), strict=True)
                rows += [(topic.name, series.label, *point) for point in points if point[2]]
            axes.set(title=short(topic.name, 30), xlabel="steps seen", xscale="log")
            axes.grid(axis="y")
            plain_ticks(axes.xaxis)
        panels[0].set(ylabel="prediction error", ylim=(0, None))
        add_legend(figure, lines)
        name = "prediction-errors" + (f"-{first // _TASKS_ABREAST + 1}" if first else "")
        header = "task", "method", "first_step", "last_step", "runs", "mean", "low", "high"
        yield Plot(name, _CAPTION, figure, header, rows)


def _curves(topic: Topic, shown: Mapping[Series, str]) -> dict[Series, Floats]:
    """Returns (runs, bins) of mean errors for each shown series that logged any."""
    curves = {}
    for sample in (each for each in topic.samples if each.series in shown):
        logs = (record.arrays.get("prediction_errors", ()) for record in sample.finished.values())
        if runs := [_binned(log) for log in logs if len(log) >= _EDGES[1]]:
            curves[sample.series] = np.array(runs)
    return curves


def _binned(errors: Any) -> list[float]:
    """NaN in the bins that the run did not fill."""
    bins = itertools.pairwise(_EDGES)
    return [errors[start:end].mean() if end <= len(errors) else np.nan for start, end in bins]
