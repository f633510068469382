"""A study's result in one sentence."""

import math
from typing import Any

from lsf.report.tables import cell_of, main_figures, unit_of

_MOST_TASKS = 3


def headline(summary: dict[str, Any]) -> str:
    """Tells of the last task, or of the last few if they are motions."""
    done = [(name, task) for name, task in summary["tasks"].items() if _finished(task)]
    if not done:
        return "No run has finished yet."
    name, task = done[-1]
    if task["kind"] == "motion":
        text = "; ".join(_motion(*each) for each in done[-_MOST_TASKS:] if each[1]["kind"] == "motion")
    else:
        text = (_maze if task["kind"] == "maze" else _other)(name, task)
    runs = max(figures["runs"] for figures in task["methods"].values())
    statistic = "medians" if task["kind"] in ("maze", "motion") else "means"
    return f"{text} ({statistic} of {runs:,} runs)." if runs > 1 else f"{text} (one run)."


def _maze(name: str, task: dict[str, Any]) -> str:
    def cost(item: tuple[str, Any]) -> tuple[bool, float, float]:
        entry = item[1]["measures"]["episodes_to_solve"]
        return "bound" in entry, entry["median"], -_value(item[1], "final_success")

    (label, best), *others = sorted(_finished(task).items(), key=cost)
    success = f"ended with {100 * _value(best, 'final_success'):.0f} % success"
    if "bound" in best["measures"]["episodes_to_solve"]:
        return f"{name} was not solved in {best['episodes']:,} episodes: {label} {success}"
    text = f"{label} solved {name} in {_text(best, 'episodes_to_solve')} episodes and {success}"
    if not others:
        return text
    label, second = others[0]
    if "bound" in second["measures"]["episodes_to_solve"]:
        return f"{text}; no other method did in {second['episodes']:,}"
    return f"{text}; the next best, {label}, took {_text(second, 'episodes_to_solve')}"


def _motion(name: str, task: dict[str, Any]) -> str:
    methods = _finished(task)
    label = max(methods, key=lambda each: _value(methods[each], "best_score"))
    shown = main_figures(task)[:2]
    if shown == ["speed", "turning_rate"]:
        shown = [shown[task["turns"]]]
    figures = (
        f"a {each.replace('_', ' ')} of {_text(methods[label], each)} {unit_of(each)}".strip()
        for each in shown
    )
    return f"{name}{f' ({label})' * (len(methods) > 1)} has {' and '.join(figures)}"


def _other(name: str, task: dict[str, Any]) -> str:
    methods, counts_steps = _finished(task), task["kind"] == "steps"
    measure = "total_decisions" if counts_steps else "best_return"
    label = (min if counts_steps else max)(methods, key=lambda each: _value(methods[each], measure))
    value = _text(methods[label], measure)
    winners = " or ".join(methods[label]["winners"])
    result = f"took {value} decisions in all" if counts_steps else f"reached a return of {value} by {winners}"
    return f"On {name}, {label} {'did best and ' * (len(methods) > 1)}{result}"


def _finished(task: dict[str, Any]) -> dict[str, Any]:
    return {label: figures for label, figures in task["methods"].items() if figures["runs"]}


def _value(figures: dict[str, Any], measure: str) -> float:
    value = next(iter(figures["measures"][measure].values()))
    return math.inf if value is None else value


def _text(figures: dict[str, Any], measure: str) -> str:
    return cell_of(figures["measures"].get(measure)).text
