"""The summary's figures as tables of text, for the page and for the terminal."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lsf.experiments.measures import SOLVED_SUCCESSES, SOLVED_WINDOW
from lsf.experiments.study import HEADLINES

UNITS = {
    "speed": "m/s",
    "forward_speed": "m/s",
    "top_speed": "m/s",
    "velocity_miss": "m/s",
    "drift_at_rest": "m/s",
    "push": "m/s",
    "turning_rate": "rad/s",
    "turning_miss": "rad/s",
    "wander": "rad",
    "peak_torque": "N m",
}
_TITLES = {
    "best_score": "reward per second",
    "best_return": "best behaviour's return",
    "sim_seconds": "simulated seconds",
    "body_lengths_per_second": "body lengths/s",
    "rollovers": "roll-overs",
    "diverged": "tests diverged",
}
_LESSER = (
    "best_score",
    "body_lengths_per_second",
    "forward_speed",
    "final_return",
    "total_decisions",
    "sim_seconds",
)
_MOST_FIGURES = 5
_COLUMNS = {
    "maze": ("solved", "episodes_to_solve", "decisions_to_solve", "final_success", "path_ratio"),
    "steps": ("total_decisions", "early_decisions", "final_decisions"),
    "return": ("best_return", "early_return", "final_return", "total_decisions"),
}
_TALLIES = ("solved", "collapsed", "greedy_failed", "episodes_diverged")
_ABSENT = "–"
_BOUNDS = {None: "", "lower": "> ", "upper": "< "}


class Cell(NamedTuple):
    text: str
    interval: str = ""


class Table(NamedTuple):
    header: list[str]
    rows: dict[str, list[Cell]]
    title: str = ""


def title_of(measure: str) -> str:
    unit = unit_of(measure)
    return _TITLES.get(measure, measure.replace("_", " ")) + f" ({unit})" * bool(unit)


def unit_of(measure: str) -> str:
    return UNITS.get(measure.rpartition(".")[2], "")


def main_figures(task: dict[str, Any]) -> list[str]:
    """Those of the headline table. A motion's are the first that its task measured, and then R."""
    if task["kind"] != "motion":
        return list(_COLUMNS[task["kind"]])
    names = dict.fromkeys(name for figures in task["methods"].values() for name in figures["measures"])
    return [*[name for name in names if name not in _LESSER][:_MOST_FIGURES], "best_score"]


def printable(text: str) -> str:
    """Control characters would break an SVG file, or command a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def number(value: float | None) -> str:
    """Three significant figures, or all the whole ones. In a summary, null is infinite."""
    if value is None:
        return "∞"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4) + 0:.3g}"


def headline_table(task: dict[str, Any]) -> Table:
    return _table(task, main_figures(task))


def detail_table(task: dict[str, Any]) -> Table:
    """All that the headline table leaves out."""
    names = dict.fromkeys(
        name
        for figures in task["methods"].values()
        for name in (*figures["measures"], *(tally for tally in _TALLIES if tally in figures))
    )
    return _table(task, [name for name in names if name not in main_figures(task)])


def comparison_tables(task: dict[str, Any]) -> Iterator[Table]:
    """For each headline measure, a row for each series and a column for each method to set it against."""
    pairs = task["comparisons"]
    column = {label: figures["name"] for label, figures in task["methods"].items()}
    columns = list(dict.fromkeys(column[pair["method"]] for pair in pairs))
    for name in HEADLINES[task["kind"]] if pairs else ():
        cells = {(pair["method"], column[pair["against"]]): cell_of(pair[name]) for pair in pairs}
        rows = {row: [cells.get((row, each), Cell(_ABSENT)) for each in columns] for row, _ in cells}
        yield Table([f"÷ {each}" for each in columns], rows, title_of(name))


def ancestry_table(task: dict[str, Any]) -> Table:
    splits = {label: figures.get("score_by_strategy", {}) for label, figures in task["methods"].items()}
    names = list(dict.fromkeys(name for split in splits.values() for name in split))
    return Table(
        names, {label: [cell_of(split.get(name)) for name in names] for label, split in splits.items()}
    )


def summary_text(summary: dict[str, Any]) -> str:
    """The headline figures of each task, with their 95 % intervals, in aligned columns."""
    lines = []
    for _, alike in itertools.groupby(summary["tasks"].items(), lambda item: main_figures(item[1])):
        rows = []
        for name, task in alike:
            table = headline_table(task)
            rows.append([printable(name), *table.header])
            for label, cells in table.rows.items():
                texts = (f"{text} [{interval}]" if interval else text for text, interval in cells)
                rows.append([f"  {printable(label)}", *texts])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for first, *rest in rows:
            lines.append("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=False)]))
    notes = dict.fromkeys(filter(None, map(unsolved_note, summary["tasks"].values())))
    return "\n".join([*lines, *notes, *map(printable, summary["missing"])])


def evaluation_text(tasks: dict[str, Any]) -> str:
    """What `evaluate` returned, with units and any intervals."""
    lines = []
    for task, figures in tasks.items():
        count = len(figures.episodes)
        lines.append(printable(task) + f": means of {count:,} episodes [95 % interval]" * (count > 1))
        for name, value in figures.items():
            label, ends = name.replace("_", " ").replace(".", ": "), figures.intervals.get(name, ())
            value, *interval = (f"{round(each, 3) + 0:g}" for each in (value, *ends))
            parts = f"  {label:<34}{value:>9}", f"[{', '.join(interval)}]" * bool(interval), unit_of(name)
            lines.append(" ".join(filter(None, parts)))
    return "\n".join(lines)


def unsolved_note(task: dict[str, Any]) -> str | None:
    """Explains a maze's table, if some run did not solve it."""
    unsolved = [each for each in task["methods"].values() if each.get("solved", math.inf) < each["runs"]]
    if not unsolved:
        return None
    rule = (
        f"A maze counts as solved once {SOLVED_SUCCESSES} of {SOLVED_WINDOW} episodes in a row reach the goal"
    )
    if any(each["episodes"] < SOLVED_WINDOW for each in unsolved):
        rule += f", so a run of fewer than {SOLVED_WINDOW} cannot be, however well it does"
    return f'{rule}. A run that never gets there gives only a bound, marked ">".'


def _table(task: dict[str, Any], names: Sequence[str]) -> Table:
    def cell(figures: dict[str, Any], name: str) -> Cell:
        if name not in _TALLIES or name not in figures:
            return cell_of(figures["measures"].get(name))
        return Cell(f"{figures[name]:,}" + ("" if name == "episodes_diverged" else f"/{figures['runs']:,}"))

    rows = {label: [cell(figures, name) for name in names] for label, figures in task["methods"].items()}
    return Table([title_of(name) for name in names], rows)


def cell_of(entry: dict[str, Any] | None) -> Cell:
    if entry is None:
        return Cell(_ABSENT)
    if entry.get("bound") == "unknown":
        return Cell("?")
    return Cell(
        _BOUNDS[entry.get("bound")] + number(next(iter(entry.values()))),
        ", ".join(map(number, entry["interval"] or ())),
    )
