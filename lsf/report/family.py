"""One run of a motion task: every episode's R, and under it the family tree of the behaviours that acted."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch

from lsf.experiments.lineage import family_tree
from lsf.experiments.measures import acting_strategies
from lsf.experiments.study import Sample, Topic
from lsf.files import file_name
from lsf.report.plotting import FAINT, INK, Plot, add_legend, colours, new_figure, short

_MOST_DOTS = 5000
_MOST_INDENTS = 12
_SCORE_HEIGHT, _ROW_HEIGHT = 2.2, 0.135


def family_sample(topic: Topic) -> Sample:
    """The series whose tree is shown: the one that drew on the most strategies, and of those the best."""
    return max(
        topic.begun, key=lambda each: (len(acting_strategies(each.begun[each.typical_run])), each.merit)
    )


def family_plots(topics: Sequence[Topic]) -> Iterator[Plot]:
    for number, topic in enumerate(topics, 1):
        if topic.kind != "motion" or not topic.begun:
            continue
        sample = family_sample(topic)
        record = sample.begun[sample.typical_run]
        members, scores = family_tree(record), record.episodes["score"]
        names = sorted({member.strategy for member in members})
        paint = dict(zip(names, colours(names), strict=True))
        heights = _SCORE_HEIGHT, _ROW_HEIGHT * (len(members) + 1)
        figure = new_figure(sum(heights) + 0.7)
        above, below = figure.subplots(2, sharex=True, height_ratios=heights)

        stride = 1 + len(scores) // _MOST_DOTS
        for name, mask in acting_strategies(record).items():
            episodes = np.flatnonzero(mask)[::stride]
            above.plot(episodes, scores[episodes], "o", color=paint[name], markersize=1.8, markeredgewidth=0)
        above.set_ylabel("reward per second (R)")
        above.set_title(f"{short(topic.name, 30)}: {short(sample.series.label)}, run {sample.typical_run}")
        above.grid(axis="y")

        row_of = {member.name: row for row, member in enumerate(members)}
        below.hlines(range(len(members)), 0, len(scores), color=FAINT, linewidth=0.5)
        for row, member in enumerate(members):
            turns = np.split(member.episodes, np.flatnonzero(np.diff(member.episodes) > 1) + 1)
            spans = [(turn[0], len(turn)) for turn in turns]
            below.broken_barh(spans, (row - 0.35, 0.7), color=paint[member.strategy], linewidth=0.3, zorder=2)
        births = [
            [(member.episodes[0], row_of[member.parent]), (member.episodes[0], row_of[member.name])]
            for member in members
            if member.parent is not None
        ]
        below.add_collection(LineCollection(births, color=INK, linewidth=0.5, zorder=3))
        for row, member in enumerate(members):
            label = "↳ " * bool(member.depth) + short(member.own_name, 24)
            label += " ★" * (member.name == record.champion)
            indent = 1.01 + 0.012 * min(member.depth, _MOST_INDENTS)
            below.text(indent, row, label, transform=below.get_yaxis_transform(), va="center", size=7)
        below.set(xlabel="episode", xlim=(0, len(scores)), ylim=(len(members) - 0.3, -0.7), yticks=[])
        below.spines.left.set_visible(False)
        add_legend(figure, {name: Patch(color=colour) for name, colour in paint.items()})

        caption = (
            "The median run. Above, each episode's R. Below, when each behaviour acted: a thin line "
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
