"""Plots over the episodes, with the tasks side by side: learning curves, and which strategy acted when."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, StepPatch
from matplotlib.ticker import MaxNLocator

from lsf.arrays import Floats, Ints
from lsf.experiments.measures import SOLVED_WINDOW, acting_strategies
from lsf.experiments.statistics import mean_band
from lsf.experiments.study import Series, Topic
from lsf.fusion.library import Record
from lsf.report.plotting import DASHES, INK, Plot, add_legend, colours, new_figure, plain_ticks, short
from lsf.report.tables import title_of
from lsf.worlds.outcome import Outcome

_FIELDS = {
    "maze": ("success", "return", "decisions"),
    "motion": ("score",),
    "steps": ("decisions",),
    "return": ("return",),
}
_AXIS_TITLES = {
    "success": "success",
    "return": "return",
    "decisions": "decisions per episode",
    "score": "reward per second (R)",
}
_BY_STEPS = {
    "maze": ("success", "decisions"),
    "motion": ("score", "sim_seconds"),
    "return": ("return", "decisions"),
}
_TASKS_ABREAST = 4
_FINE_POINTS, _COARSE_POINTS = 300, 100
_RUNS_FOR_FINE = 20


def learning_curves(topics: Sequence[Topic], shown: Mapping[Series, str]) -> Iterator[Plot]:
    """`shown` gives each series to draw its colour."""
    uses = {colour: itertools.cycle(DASHES) for colour in shown.values()}
    dashes = {series: next(uses[colour]) for series, colour in shown.items()}
    for suffix, group in _groups(topics, shown):
        most_runs = max(len(sample.begun) for topic in group for sample in topic.begun)
        most_points = _FINE_POINTS if most_runs >= _RUNS_FOR_FINE else _COARSE_POINTS
        fields, rows, lines = _FIELDS[group[0].kind], [], {}
        figure = new_figure(1.0 + 1.4 * len(fields))
        panels = figure.subplots(len(fields), sharex=True, squeeze=False)[:, 0]
        for axes, field in zip(panels, fields, strict=True):
            for topic, offset in zip(group, _mark_tasks(axes, group, axes is panels[0]), strict=True):
                for sample in (each for each in topic.begun if each.series in shown):
                    edges, label = _edges(_budget(topic), most_points), sample.series.label
                    runs = np.array([_binned(_column(each, field), edges) for each in sample.begun.values()])
                    mean, low, high = band = mean_band(runs)
                    x, colour = offset + (edges[:-1] + edges[1:] - 1) / 2, shown[sample.series]
                    axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
                    style = dashes[sample.series] + "o" * int(np.isfinite(mean).sum() < 5)
                    (lines[label],) = axes.plot(x, mean, style, color=colour, markersize=3)
                    counts = np.isfinite(runs).sum(axis=0)
                    points = zip(edges[:-1], edges[1:] - 1, counts, *band.tolist(), strict=True)
                    rows += [(topic.name, label, field, *point) for point in points if point[2]]
            axes.set_ylabel(_AXIS_TITLES[field])
            axes.grid(axis="y")
            if field == "decisions":
                axes.set_yscale("log")
                plain_ticks(axes.yaxis)
        panels[-1].set_xlabel("episode")
        add_legend(figure, lines)
        caption = "Learning curves: the mean over runs, with its 95 % bootstrap band where there are several."
        if max(map(_budget, group)) > most_points:
            caption += " Each point averages a few neighbouring episodes."
        if len(group) > 1:
            caption += " A dashed line marks each switch of task."
        header = "task", "method", "measure", "first_episode", "last_episode", "runs", "mean", "low", "high"
        yield Plot(f"learning-curves{suffix}", caption, figure, header, rows)


def curves_by_steps(topics: Sequence[Topic], shown: Mapping[Series, str]) -> Iterator[Plot]:
    """Success against decisions in a maze, and R against simulated time in a motion."""
    for suffix, group in _groups(topics, shown):
        if (kind := group[0].kind) not in _BY_STEPS:
            continue
        (field, cost), rows, lines = _BY_STEPS[kind], [], {}
        figure = new_figure(2.3)
        panels = figure.subplots(1, len(group), sharey=kind == "maze", squeeze=False)[0]
        for axes, topic in zip(panels, group, strict=True):
            for sample in (each for each in topic.begun if each.series in shown):
                spent = [record.episodes[cost].cumsum() for record in sample.begun.values()]
                # Beyond the shortest run only the slower ones are left, whose mean would mislead.
                start = max(each[0] for each in spent)
                end = max(start, min(each[-1] for each in spent))
                x = (np.geomspace if kind == "maze" else np.linspace)(start, end, _COARSE_POINTS)
                width = SOLVED_WINDOW if kind == "maze" else max(SOLVED_WINDOW, sample.episodes // 50)
                runs = [
                    _trailing_means(_column(record, field), width)[np.searchsorted(each, x * (1 + 1e-9)) - 1]
                    for record, each in zip(sample.begun.values(), spent, strict=True)
                ]
                mean, low, high = band = mean_band(np.array(runs))
                axes.fill_between(x, low, high, color=shown[sample.series], alpha=0.2, linewidth=0)
                (lines[sample.series.label],) = axes.plot(x, mean, color=shown[sample.series])
                rows += [
                    (topic.name, sample.series.label, *point)
                    for point in zip(x.tolist(), *band.tolist(), strict=True)
                ]
            axes.set(xlabel=title_of(cost), title=short(topic.name, 26))
            axes.grid(axis="y")
            if kind == "maze":
                axes.set(xscale="log", ylim=(-0.03, 1.03))
                plain_ticks(axes.xaxis)
        panels[0].set_ylabel(_AXIS_TITLES[field])
        add_legend(figure, lines)
        caption = (
            f"Learning against {title_of(cost)}, which count a long episode for what it costs. Each point "
            "averages the latest finished episodes, and a curve ends with its shortest run."
        )
        yield Plot(
            f"by-steps{suffix}", caption, figure, ("task", "method", cost, "mean", "low", "high"), rows
        )


def strategy_strips(topics: Sequence[Topic], shown: Mapping[Series, str]) -> Iterator[Plot]:
    for suffix, group in _groups(topics, shown):
        series = [each for each in shown if any(s.series is each for topic in group for s in topic.begun)]
        figure = new_figure(0.75 + 0.28 * len(series))
        axes, strips = figure.subplots(), []
        for topic, offset in zip(group, _mark_tasks(axes, group, True), strict=True):
            edges = _edges(_budget(topic), _COARSE_POINTS)
            for sample in (each for each in topic.begun if each.series in shown):
                counts: dict[str, Ints] = {}
                for record in sample.begun.values():
                    for name, mask in acting_strategies(record).items():
                        bins = np.flatnonzero(mask) // edges[1]
                        counts[name] = counts.get(name, 0) + np.bincount(bins, minlength=len(edges) - 1)
                strips.append((topic.name, sample.series, offset, edges, counts))
        names = sorted({name for *_, counts in strips for name in counts})
        paint, rows = dict(zip(names, colours(names), strict=True)), []
        for task, each, offset, edges, counts in strips:
            total = np.maximum(np.sum(list(counts.values()), axis=0), 1)
            base = np.full(len(total), series.index(each) + 0.4)
            for name in sorted(counts):
                shares = counts[name] / total
                top = base - 0.8 * shares
                # Not axes.stairs, which walks every step to find limits that we set anyway.
                steps = StepPatch(top, offset + edges, baseline=base, lw=0)  # type: ignore[arg-type]
                axes.add_artist(steps).set(color=paint[name])
                base = top
                points = zip(edges[:-1], edges[1:] - 1, shares.tolist(), strict=True)
                rows += [(task, each.label, name, *point) for point in points]
        axes.set_yticks(range(len(series)), [short(each.label, 40) for each in series])
        axes.set(ylim=(len(series) - 0.5, -0.5), xlabel="episode")
        axes.tick_params(left=False)
        axes.spines.left.set_visible(False)
        add_legend(figure, {name: Patch(color=colour) for name, colour in paint.items()})
        caption = "Which strategy acted when. A colour's height is its share of the episodes, over all runs."
        header = "task", "method", "strategy", "first_episode", "last_episode", "share"
        yield Plot(f"strategies{suffix}", caption, figure, header, rows)


def _groups(topics: Sequence[Topic], shown: Mapping[Series, str]) -> Iterator[tuple[str, list[Topic]]]:
    """The tasks that can share axes, and what to add to their files' name."""
    begun = [topic for topic in topics if any(sample.series in shown for sample in topic.begun)]
    alike = [list(group) for _, group in itertools.groupby(begun, lambda topic: topic.kind)]
    groups = [each[i : i + _TASKS_ABREAST] for each in alike for i in range(0, len(each), _TASKS_ABREAST)]
    for number, group in enumerate(groups, 1):
        yield f"-{number}" if number > 1 else "", group


def _mark_tasks(axes: Axes, topics: Sequence[Topic], named: bool) -> list[int]:
    """Lays the tasks along x, each counting its episodes from 0, and returns where each begins."""
    *offsets, end = itertools.accumulate(map(_budget, topics), initial=0)
    ticks: dict[float, str] = {}
    for topic, offset in zip(topics, offsets, strict=True):
        budget = _budget(topic)
        locator = MaxNLocator(max(1, round(10 * budget / end)), integer=True, steps=(1, 2, 5, 10))
        last = budget if offset + budget == end else budget - 0.04 * end
        ticks |= {offset + at: f"{at:,.0f}" for at in locator.tick_values(0, budget) if 0 <= at <= last}
        if offset:
            axes.axvline(offset, color=INK, linestyle="--", linewidth=0.7, zorder=3)
        if named:
            title = short(topic.name, max(8, round(64 * budget / end)))
            place = axes.get_xaxis_transform()
            axes.text(
                offset + budget / 2, 1.03, title, transform=place, ha="center", va="bottom", size="large"
            )
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlim(-0.005 * end, end)
    return offsets


def _budget(topic: Topic) -> int:
    return max(sample.episodes for sample in topic.samples)


def _edges(budget: int, most: int) -> Ints:
    return np.append(np.arange(0, budget, math.ceil(budget / most)), budget)


def _binned(values: np.ndarray, edges: Ints) -> Floats:
    """The mean in each bin, and NaN beyond the last value."""
    starts, means = edges[edges < len(values)], np.full(len(edges) - 1, np.nan)
    means[: len(starts)] = np.add.reduceat(values, starts) / np.diff(starts, append=len(values))
    return means


def _column(record: Record, field: str) -> Floats:
    episodes = record.episodes
    return (episodes["outcome"] == Outcome.GOAL).astype(float) if field == "success" else episodes[field]


def _trailing_means(values: Floats, width: int) -> Floats:
    """The mean of the last `width` values, after 1, 2, 3… of them."""
    totals, counts = np.concatenate([[0], values.cumsum()]), np.arange(1, len(values) + 1)
    return (totals[counts] - totals[np.maximum(counts - width, 0)]) / np.minimum(counts, width)
