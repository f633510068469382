"""Action translation tables as heat maps, beside the paper's Table 1 where that applies."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from lsf.files import file_name
from lsf.report.plotting import INK, VERMILION, Plot, new_figure, short

_MOST_TABLES = 6
_MOST_NUMBERED_COLUMNS = 16


def translation_plots(summary: dict[str, Any]) -> Iterator[Plot]:
    for number, (task, results) in enumerate(summary["tasks"].items(), 1):
        tables = {
            label: figures["translation_table"]
            for label, figures in results["methods"].items()
            if "translation_table" in figures
        }
        for index, (label, table) in enumerate(list(tables.items())[:_MOST_TABLES], 1):
            panels = {"mean": f"{short(task, 16)}: {short(label, 24)}"}
            caption = "The AT-table's mean over runs. Each target action's largest entry is boxed."
            if "paper" in table:
                panels["paper"] = "the paper's Table 1"
                caption += f" {table['largest_as_in_paper']} of them fall where the paper's do."
            sources, targets = table["source_actions"], table["target_actions"]
            figure = new_figure(1.0 + min(0.27 * len(targets), 6.0))
            for axes, key in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
                _draw_table(axes, np.array(table[key]).T, sources, targets)
                axes.set_title(panels[key])
            rows = [
                (source, target, *(table[key][i][j] for key in panels))
                for i, source in enumerate(sources)
                for j, target in enumerate(targets)
            ]
            name = f"translation-{number}-{file_name(task)}-{index}-{file_name(label)}"
            yield Plot(name, caption, figure, ("source_action", "target_action", *panels), rows)


def _draw_table(axes: Axes, values: np.ndarray, sources: list[str], targets: list[str]) -> None:
    """`values` has a row for each target action, as the paper prints it."""
    axes.imshow(values, "Blues", aspect="auto", interpolation="none")
    if max(values.shape) <= _MOST_NUMBERED_COLUMNS:
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if value > 0.4 * values.min() + 0.6 * values.max() else INK
            axes.text(column, row, f"{value:.3f}", ha="center", va="center", color=colour, size=7)
    for row, column in enumerate(values.argmax(axis=1)):
        axes.add_patch(
            Rectangle((column - 0.48, row - 0.46), 0.96, 0.92, fill=False, color=VERMILION, lw=1.4)
        )
    for axis, names in ((axes.xaxis, sources), (axes.yaxis, targets)):
        ticks = range(0, len(names), 1 + (len(names) - 1) // _MOST_NUMBERED_COLUMNS)
        axis.set_ticks(ticks, [short(names[tick], 20) for tick in ticks], size=7)
    axes.set(xlabel="source action", ylabel="target action")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
