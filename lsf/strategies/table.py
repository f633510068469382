"""The action-translation paper's learners, as behaviours of a task with few states."""

from collections.abc import Iterator

import numpy as np

from lsf.arrays import Store
from lsf.fusion.context import Behavior, Context, Observer, Strategy
from lsf.fusion.library import Record
from lsf.fusion.needs import Tables
from lsf.learning.basis import Basis
from lsf.learning.boltzmann import Schedule
from lsf.learning.linear import LinearValues
from lsf.learning.q_lambda import QLambda, Rates
from lsf.learning.tables import DualTables, table_basis
from lsf.learning.translation import ActionTable, EnvTable, Translator


class _QTables(Behavior):
    def q_table(self, context: Context, name: str, basis: Basis, actions: int, learning: bool) -> QLambda:
        """It stays a Boltzmann policy with learning off: where places look alike, a greedy one can circle."""
        settings = context.settings.table
        theta = self.arrays.setdefault(name, np.zeros((len(basis.centres), actions)))
        step_size = Schedule(settings.step_size * learning)
        rates = Rates(step_size, Schedule(settings.temperature), settings.discount, trace_decay=0.0)
        return QLambda.stored({}, LinearValues.over(basis, theta), rates)

    def whole(self, context: Context, learning: bool) -> QLambda:
        task = context.get(Tables)
        return self.q_table(context, "theta", task.basis, len(task.actions(context)), learning)

    def partial(self, context: Context, learning: bool) -> QLambda:
        task = context.get(Tables)
        basis = table_basis(task.levels[:1])
        return self.q_table(context, "partial", basis, len(task.actions(context)), learning)


class WholeTable(_QTables, Observer):
    """Q-learning. It also keeps the Env-table, so that its robot can be a source."""

    KIND = "whole-table"

    def learner(self, context: Context, learning: bool) -> QLambda:
        return self.whole(context, learning)

    def model(self, context: Context) -> EnvTable:
        task = context.get(Tables)
        return EnvTable.stored(self.arrays, task.basis, len(task.actions(context)))


class PartialTable(_QTables):
    KIND = "partial-table"

    def learner(self, context: Context, learning: bool) -> QLambda:
        return self.partial(context, learning)


class DualTable(_QTables):
    KIND = "dual-table"

    def learner(self, context: Context, learning: bool) -> DualTables:
        return DualTables(self.partial(context, learning), self.whole(context, learning))


class TranslatedTable(_QTables):
    """`setup["source"]` is the index in the library of the task that it learns from."""

    KIND = "translated-table"

    def learner(self, context: Context, learning: bool) -> Translator:
        task, settings, record = (
            context.get(Tables),
            context.settings.table,
            context.library[self.setup["source"]],
        )
        source, shape = _source_table(record), (len(record.about["actions"]), len(task.actions(context)))
        assert source is not None
        retention, gain = (settings.at_retention, settings.at_gain) if learning else (1.0, 0.0)
        entries = self.arrays.setdefault("translation", np.zeros(shape))
        return Translator.of(
            source.q_table(context, "theta", task.basis, shape[0], learning=False),
            EnvTable.stored(source.arrays, task.basis, shape[0]),
            ActionTable(entries, retention, gain, settings.at_temperature, np.zeros(shape[1])),
            self.whole(context, learning),
            may_act_alone=settings.ways == "both",
            literal=settings.literal,
        )

    def report_arrays(self, context: Context) -> Store:
        about, source = context.record.about, context.library[self.setup["source"]]
        about.update(source_actions=source.about["actions"], target_actions=about["actions"])
        return {"translation_table": self.arrays["translation"]}


def _source_table(record: Record) -> WholeTable | None:
    return next(record.all(WholeTable), None)


class Table(Strategy):
    """The small way is translation if there is a source, and else a table of the state's first component."""

    needs = (Tables,)

    def generate(self, context: Context) -> Iterator[Behavior]:
        task, ways = context.get(Tables), context.settings.table.ways
        source = None if ways == "whole" else self._find_source(context, task)
        if source is not None:
            yield TranslatedTable("translated" if ways == "small" else "dual", {"source": source})
        elif ways == "whole" or len(task.levels) == 1:
            yield WholeTable("whole")
        else:
            yield PartialTable("partial") if ways == "small" else DualTable("dual")

    def _find_source(self, context: Context, task: Tables) -> int | None:
        """The latest that fits."""
        for index, record in reversed(list(enumerate(context.library))):
            if record.robot == context.record.robot:
                continue
            if record.about.get("field") != task.field:
                context.record.note(f"passed over {record.title} as a source: it has other states")
            elif _source_table(record) is None:
                context.record.note(f"passed over {record.title} as a source: it kept no Env-table")
            else:
                return index
        return None
