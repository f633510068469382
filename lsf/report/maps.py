"""Mazes from above, with the learned values and the first and last paths."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from lsf.experiments.study import Series, Topic
from lsf.fusion.library import Record
from lsf.report.plotting import GREY, INK, PINK, VERMILION, WIDTH, Plot, add_legend, new_figure, short
from lsf.worlds.mazes.geometry import outlines, rows
from lsf.worlds.mazes.maze import Maze

_LOW, _HIGH = "#f9fbfd", "#5fa8d8"
_VALUES = LinearSegmentedColormap.from_list("values", [_LOW, "#d3e6f4", _HIGH])
_PATHS: dict[str, dict[str, Any]] = {
    "first_path": {"color": GREY, "linewidth": 0.5, "label": "first episode"},
    "greedy_path": {"color": VERMILION, "linewidth": 1.5, "label": "greedy, at the end"},
}
_FELT: dict[str, Any] = {"color": "#e69f00", "linewidth": 0.7}
_MARK: dict[str, Any] = {"linestyle": "", "color": INK}
_COLUMNS, _PANELS = 3, 6


def maze_maps(topics: Sequence[Topic], shown: Collection[Series]) -> Iterator[Plot]:
    groups = [
        [(topic, sample) for sample in topic.begun if sample.series in shown]
        for topic in topics
        if topic.kind == "maze"
    ]
    if len(shown) <= _COLUMNS:
        groups = [[panel for group in groups for panel in group]]
    pages = [group[i : i + _PANELS] for group in groups for i in range(0, len(group), _PANELS)]
    for number, page in enumerate(pages, 1):
        columns = 2 if len(page) == 4 else min(len(page), _COLUMNS)
        count, side = math.ceil(len(page) / columns), min(WIDTH / columns, 3.0)
        figure = new_figure(count * (side + 0.42))
        data: list[tuple[Any, ...]] = []
        for index, (topic, sample) in enumerate(page, 1):
            axes = figure.add_subplot(count, columns, index)
            run, label = sample.typical_run, sample.series.label
            assert sample.spec.maze is not None
            data += [(topic.name, label, run, *row) for row in _draw_record(axes, sample.begun[run])]
            _draw_maze(axes, sample.spec.maze)
            axes.set_title(f"{short(topic.name, 26)}, run {run}\n{short(label, round(15 * side))}")
        legend = {"start": Line2D([], [], marker="o", markersize=4, **_MARK)}
        legend["goal"] = Line2D([], [], marker="*", markersize=7, **_MARK)
        legend |= {style["label"]: Line2D([], [], **style) for style in _PATHS.values()}
        if any(row[3] == "known_walls" for row in data):
            legend["walls as felt"] = Line2D([], [], **_FELT)
        shades = {"low value": _LOW, "high value": _HIGH}
        if any(sample.spec.maze and sample.spec.maze.forbidden for _, sample in page):
            shades["forbidden"] = PINK
        add_legend(
            figure, legend | {name: Patch(fc=shade, ec=GREY, lw=0.3) for name, shade in shades.items()}
        )
        caption = (
            "The run with the median episodes to solve: its first episode, its greedy path at the end, "
            "and each place's best action value. Values span orders of magnitude, so the shade shows rank."
        )
        header = "task", "method", "run", "layer", "x", "y", "value"
        yield Plot("mazes" + (f"-{number}" if number > 1 else ""), caption, figure, header, data)


def _draw_record(axes: Axes, record: Record) -> list[tuple[Any, ...]]:
    """Returns what it drew, as rows of layer, x, y and value."""
    data: list[tuple[Any, ...]] = []
    if (values := record.arrays.get("value_map")) is not None:
        grid = record.about["grid"]
        xs, ys = map(np.linspace, grid["low"], grid["high"], grid["levels"], strict=False)
        dx, dy = (xs[1] - xs[0]) / 2, (ys[1] - ys[0]) / 2
        ranks = np.searchsorted(np.sort(values, axis=None), values) / values.size
        extent = xs[0] - dx, xs[-1] + dx, ys[0] - dy, ys[-1] + dy
        axes.imshow(ranks, _VALUES, vmin=0, vmax=1, origin="lower", extent=extent, interpolation="none")
        data += [("value_map", xs[column], ys[row], value) for (row, column), value in np.ndenumerate(values)]
    if (felt := record.arrays.get("known_walls")) is not None:
        axes.add_collection(LineCollection(list(felt.reshape(-1, 2, 2)), zorder=4, **_FELT))
        data += [
            ("known_walls", x, y, index // 2) for index, (x, y) in enumerate(felt.reshape(-1, 2).tolist())
        ]
    for name, style in _PATHS.items():
        if (path := record.arrays.get(name)) is not None:
            axes.plot(*path.T, **style)
            data += [(name, x, y, "") for x, y in path.tolist()]
    return data


def _draw_maze(axes: Axes, maze: Maze) -> None:
    for boxes, colour in ((tuple(zone.box for zone in maze.forbidden), PINK), (maze.blocks, "#444444")):
        corners = outlines(rows(boxes)).reshape(-1, 4, 4)[:, :, :2]
        axes.add_collection(PolyCollection(list(corners), color=colour, linewidth=0.3))
    walls = list(rows(maze.walls).reshape(-1, 2, 2))
    axes.add_collection(LineCollection(walls, color=INK, linewidth=1.6, capstyle="projecting", zorder=3))
    axes.add_patch(Circle(maze.goal, maze.goal_radius, fill=False, color=INK, linewidth=0.6, linestyle=":"))
    axes.plot(*maze.start, marker="o", markersize=4, **_MARK)
    axes.plot(*maze.goal, marker="*", markersize=7, **_MARK)
    axes.set(xlim=maze.bounds[::2], ylim=maze.bounds[1::2], aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#bbbbbb")
