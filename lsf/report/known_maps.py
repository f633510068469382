"""The map that a robot came to know of another project's maze, beside its paths."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from lsf.experiments.study import Series, Topic
from lsf.report.plotting import INK, VERMILION, Plot, new_figure, short


def known_maps(topics: Sequence[Topic], shown: Collection[Series]) -> Iterator[Plot]:
    samples = [
        each for topic in topics for each in topic.begun if each.spec.navigate and each.series in shown
    ]
    for number, sample in enumerate((each for each in samples if each.finished), 1):
        run, record = min(sample.finished.items())
        walls = record.arrays["known_walls"].reshape(-1, 2, 2)
        paths = np.split(record.arrays["paths"], record.arrays["path_ends"][:-1])
        figure = new_figure(3.0)
        known, walked = figure.subplots(1, 2, sharex=True, sharey=True)
        trodden, barred = (record.arrays.get(key, np.zeros((0, 2))) for key in ("trodden", "barred"))
        known.plot(*trodden.T, "s", color="#cfe3f0", markersize=1.8, markeredgewidth=0, rasterized=True)
        for axes, color in ((known, INK), (walked, "#cccccc")):
            axes.plot(*barred.T, "s", color=color, markersize=1.5, markeredgewidth=0, rasterized=True)
            axes.add_collection(LineCollection(list(walls), color=color, linewidth=0.7))
        for path in paths:
            walked.plot(*path.T, color=VERMILION, linewidth=0.6, marker="*", markevery=[-1], markersize=5)
        known.set(title=f"walls as felt: {short(sample.series.label, 24)}, run {run}", ylabel="y (m)")
        walked.set(title="paths with learning off")
        for axes in (known, walked):
            axes.set(aspect="equal", xlabel="x (m)")
        layers: dict[str, Any] = {
            "known_walls": walls,
            "trodden": [trodden],
            "barred": [barred],
            "paths": paths,
        }
        rows = [
            (layer, index, x, y)
            for layer, lines in layers.items()
            for index, line in enumerate(lines)
            for x, y in line.tolist()
        ]
        caption = (
            "The walls that the robot felt, the ground that it trod (blue), and its paths. A star ends each."
        )
        yield Plot(f"known-map-{number}", caption, figure, ("layer", "line", "x", "y"), rows)
