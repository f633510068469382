"""A study's figures with their intervals: what summary.json holds."""

import collections
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from lsf.experiments.diagnosis import diagnose
from lsf.experiments.experiment import FORMAT
from lsf.experiments.lineage import score_by_strategy
from lsf.experiments.measures import acting_strategies, tallies
from lsf.experiments.statistics import Estimate, estimate
from lsf.experiments.study import HEADLINES, STATISTICS, Sample, Study, Topic

PAPER_TABLE = (
    (2.573, 0.175, 0.874, 0.652, 0.451, 0.687),
    (0.172, 1.761, 0.405, 0.339, 0.645, 0.711),
    (0.517, 0.469, 1.758, 0.028, 0.002, 1.848),
    (0.150, 0.405, 0.002, 1.292, 1.189, 0.003),
)
"""Table 1 of the action translation paper, with a row for each source action."""

Table = dict[str, Any]


def summarise(study: Study) -> Table:
    return {
        "format": FORMAT,
        "name": study.title,
        "missing": list(_missing(study)),
        "tasks": {
            topic.name: {
                "kind": topic.kind,
                "turns": any(sample.spec.recipe and sample.spec.recipe.turns for sample in topic.samples),
                "methods": {sample.series.label: _figures(sample) for sample in topic.samples},
                "comparisons": list(_comparisons(topic)),
            }
            for topic in study.topics
        },
    }


def translation_table(sample: Sample) -> Table | None:
    """The mean AT-table, as (source actions, target actions). Any leading axes are folded into the rows."""
    records = [record for record in sample.finished.values() if "translation_table" in record.arrays]
    if not records:
        return None
    tables = [record.arrays["translation_table"] for record in records]
    tables = [table for table in tables if table.shape == tables[0].shape]
    mean = np.mean(tables, axis=0).reshape(-1, tables[0].shape[-1])
    table: Table = {"runs": len(tables), "mean": [[_number(value) for value in row] for row in mean]}
    for key, count in zip(("source_actions", "target_actions"), mean.shape, strict=True):
        names = records[0].about.get(key, ())
        table[key] = [str(name) for name in (names if len(names) == count else range(count))]
    table["largest"] = [table["source_actions"][row] for row in mean.argmax(axis=0)]
    if sample.spec.world == "push" and mean.shape == np.shape(PAPER_TABLE):
        table["paper"] = [list(row) for row in PAPER_TABLE]
        table["largest_as_in_paper"] = int((mean.argmax(axis=0) == np.argmax(PAPER_TABLE, axis=0)).sum())
    return table


def _figures(sample: Sample) -> Table:
    records, statistic = sample.finished.values(), STATISTICS[sample.kind]
    counts, acted = collections.Counter[str](), collections.Counter[str]()
    for record in records:
        counts.update(tallies(record, sample.kind))
        acted.update({name: int(mask.sum()) for name, mask in acting_strategies(record).items()})
    figures = {
        "name": sample.series.name,
        "swept": sample.series.variant.swept,
        "episodes": sample.episodes,
        "steps": sample.spec.steps,
        "runs": len(records),
        "runs_planned": sample.planned,
        **counts,
        "measures": {name: _entry(sample.estimate(name), statistic) for name in sample.measures},
        "strategy_shares": {name: _number(count / acted.total()) for name, count in sorted(acted.items())},
        "winners": collections.Counter(each.modules[str(each.champion)].strategy for each in records),
        "notes": list(dict.fromkeys(note for record in sample.begun.values() for note in record.notes)),
        "warnings": list(diagnose(sample)),
    }
    if sample.kind == "motion":
        splits = [score_by_strategy(record) for record in records]
        figures["score_by_strategy"] = {
            name: _entry(estimate([split.get(name, 0.0) for split in splits], statistic), statistic)
            for name in dict.fromkeys(name for split in splits for name in split)
        }
    if table := translation_table(sample):
        figures["translation_table"] = table
    return figures


def _comparisons(topic: Topic) -> Iterator[Table]:
    """Each method's costs over each other's, at the same point of a sweep. Returns have no ratio."""
    if topic.kind not in ("maze", "steps"):
        return
    peers = collections.defaultdict(list)
    for sample in topic.samples:
        if sample.finished:
            peers[repr(sample.series.variant.swept)].append(sample)
    for group in peers.values():
        for one, other in itertools.permutations(group, 2):
            pair = {
                "method": one.series.label,
                "against": other.series.label,
                "paired": one.is_paired_with(other),
            }
            yield pair | {name: _entry(one.ratio(other, name), "ratio") for name in HEADLINES[topic.kind]}


def _missing(study: Study) -> Iterator[str]:
    for topic in study.topics:
        for sample in topic.samples:
            done, begun = len(sample.finished), len(sample.begun)
            if done < sample.planned:
                yield (
                    f"{topic.name}, {sample.series.label}: {done} of {sample.planned} runs finished "
                    f"({begun - done} part-way, {sample.planned - begun} with no episodes)"
                )


def _entry(found: Estimate, name: str) -> Table:
    interval = None if math.isnan(found.low) else [_number(found.low), _number(found.high)]
    return {name: _number(found.value), "interval": interval} | (
        {"bound": found.bound} if found.bound else {}
    )


def _number(value: float) -> float | None:
    """JSON has no infinity, so null stands for it. Rounding hides the last digits, which BLAS may vary."""
    return float(f"{value:.9g}") if math.isfinite(value) else None
