"""One run of a task: every episode's R, the family tree of the behaviours that acted, and their curves."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch

from lsf.experiments.lineage import Member, family_tree
from lsf.experiments.measures import acting_strategies
from lsf.experiments.study import Sample, Topic
from lsf.files import file_name
from lsf.fusion.library import Record
from lsf.report.plotting import DASHES, FAINT, INK, Plot, add_legend, colours, new_figure, plain_ticks, short

_MOST_DOTS = 5000
_MOST_INDENTS = 12
_FIRST_STRETCH, _CURVE_POINTS = 16, 25
_SCORE_HEIGHT, _ROW_HEIGHT = 2.2, 0.135


def family_sample(topic: Topic) -> Sample:
    """The series whose tree is shown: the one that drew on the most strategies, and of those the best."""
    return max(
        topic.begun, key=lambda each: (len(acting_strategies(each.begun[each.typical_run])), each.merit)
    )


def has_family(topic: Topic) -> bool:
    """Whether it is a motion, or selection had something to choose between in the run that is shown."""
    if not topic.begun:
        return False
    sample = family_sample(topic)
    return topic.kind == "motion" or len(family_tree(sample.begun[sample.typical_run])) > 1


def family_plots(topics: Sequence[Topic]) -> Iterator[Plot]:
    for number, topic in enumerate(topics, 1):
        if not has_family(topic):
            continue
        sample = family_sample(topic)
        record = sample.begun[sample.typical_run]
        members, scores = family_tree(record), record.episodes["score"]
        names = sorted({member.strategy for member in members})
        paint = dict(zip(names, colours(names), strict=True))
        by_steps = topic.kind == "return"
        starts = (
            np.append(0, record.episodes["decisions"].cumsum()) if by_steps else np.arange(len(scores) + 1)
        )
        heights = _SCORE_HEIGHT, _ROW_HEIGHT * (len(members) + 1)
        figure = new_figure(sum(heights) + 0.7)
        above, below = figure.subplots(2, sharex=True, height_ratios=heights)

        stride = 1 + len(scores) // _MOST_DOTS
        for name, mask in acting_strategies(record).items():
            episodes = np.flatnonzero(mask)[::stride]
            above.plot(
                starts[episodes], scores[episodes], "o", color=paint[name], markersize=1.8, markeredgewidth=0
            )
        above.set_ylabel("return" if by_steps else "reward per second (R)")
        above.set_title(f"{short(topic.name, 30)}: {short(sample.series.label)}, run {sample.typical_run}")
        above.grid(axis="y")

        row_of = {member.name: row for row, member in enumerate(members)}
        below.hlines(range(len(members)), 0, starts[-1], color=FAINT, linewidth=0.5)
        for row, member in enumerate(members):
            turns = np.split(member.episodes, np.flatnonzero(np.diff(member.episodes) > 1) + 1)
            spans = [(starts[turn[0]], starts[turn[-1] + 1] - starts[turn[0]]) for turn in turns]
            below.broken_barh(spans, (row - 0.35, 0.7), color=paint[member.strategy], linewidth=0.3, zorder=2)
        births = [
            [(starts[member.episodes[0]], row_of[name]) for name in (member.parent, member.name)]
            for member in members
            if member.parent is not None
        ]
        below.add_collection(LineCollection(births, color=INK, linewidth=0.5, zorder=3))
        for row, member in enumerate(members):
            label = "↳ " * bool(member.depth) + short(member.own_name, 24)
            label += " ★" * (member.name == record.champion)
            indent = 1.01 + 0.012 * min(member.depth, _MOST_INDENTS)
            below.text(indent, row, label, transform=below.get_yaxis_transform(), va="center", size=7)
        below.set(xlabel="steps" if by_steps else "episode", xlim=(0, starts[-1]))
        below.set(ylim=(len(members) - 0.3, -0.7), yticks=[])
        below.xaxis.set_major_formatter("{x:,.0f}")
        below.spines.left.set_visible(False)
        add_legend(figure, {name: Patch(color=colour) for name, colour in paint.items()})

        caption = (
            "The median run. Above, each episode's score. Below, when each behaviour acted: a thin line "
            "drops from a parent to its child's first episode, and ★ marks the one judged best at the end."
        )
        if stride > 1:
            caption += f" One episode in {stride} has a dot."
        rows = sorted(
            (episode, scores[episode], member.name, member.strategy, member.parent or "")
            for member in members
            for episode in member.episodes.tolist()
        )
        header = "episode", "score", "behavior", "strategy", "parent"
        yield Plot(f"family-{number}-{file_name(topic.name)}", caption, figure, header, rows)
        if by_steps:
            yield _own_curves(f"behaviours-{number}-{file_name(topic.name)}", record, members, paint)


def _own_curves(name: str, record: Record, members: list[Member], paint: dict[str, str]) -> Plot:
    figure, rows, lines = new_figure(2.4), [], {}
    axes, dashes = figure.subplots(), {strategy: itertools.cycle(DASHES) for strategy in paint}
    for member in members:
        own = record.episodes[member.episodes]
        spent = own["decisions"].cumsum()
        # Stretches of equal length on the logarithmic axis, each ending with an episode.
        marks = np.geomspace(spent[min(_FIRST_STRETCH, len(own)) - 1], spent[-1], _CURVE_POINTS)
        ends = np.unique(np.searchsorted(spent, marks * (1 - 1e-9))) + 1
        means = np.add.reduceat(own["score"], np.append(0, ends[:-1])) / np.diff(ends, prepend=0)
        label = member.name + " ★" * (member.name == record.champion)
        (lines[label],) = axes.plot(
            spent[ends - 1],
            means,
            next(dashes[member.strategy]),
            color=paint[member.strategy],
            marker=".",
            markersize=2,
        )
        rows += [
            (member.name, *point) for point in zip(spent[ends - 1].tolist(), means.tolist(), strict=True)
        ]
    axes.set(xscale="log", xlabel="the behaviour's own steps", ylabel="return while learning")
    axes.grid(axis="y")
    plain_ticks(axes.xaxis)
    add_legend(figure, lines)
    caption = (
        "Each behaviour's curve in the same run. Selection by progress extends each by its latest slope, "
        "as far as the steps left would take it, and gives the next turn to the one that would end highest."
    )
    return Plot(name, caption, figure, ("behavior", "steps", "return"), rows)
