"""Brings what earlier releases stored up to the current format, as it is read."""

from pathlib import Path
from typing import Any

import numpy as np

from lsf.errors import InputError
from lsf.experiments.experiment import FORMAT
from lsf.fusion.library import Module
from lsf.listing import STRATEGY_DESCRIPTIONS

_KINDS = {
    "GaitSearch": "gait",
    "DcobPolicy": "dcob",
    "Repertoire": "repertoire",
    "ValuePolicy": "q-lambda",
    "DynaPolicy": "dyna",
    "PaperModel": "gradient-model",
    "EvidenceMap": "map",
    "PlannedPolicy": "planner",
    "TaughtPolicy": "taught-planner",
    "WholeTable": "whole-table",
    "PartialTable": "partial-table",
    "DualTable": "dual-table",
    "TranslatedTable": "translated-table",
}
"""The bundled strategies' modules were once stored under their classes' names."""


def check_format(version: object, path: Path | str) -> None:
    if not isinstance(version, int) or version > FORMAT:
        raise InputError(f"{path} has format {version}, and this lsf reads up to {FORMAT}; upgrade lsf")


def migrate_config(table: dict[str, Any], path: Path | str) -> dict[str, Any]:
    """Returns an experiment's table as the current format would state it."""
    check_format(version := table.get("format", FORMAT), path)
    return {"paired": False} | table if version < 2 else table


def migrate_header(header: dict[str, Any]) -> None:
    """Updates a library file's JSON header in place."""
    for module in (module for record in header["records"] for module in record["modules"]):
        if header["format"] < 2:
            module["stats"] = module.pop("standing")
        if module["strategy"] in STRATEGY_DESCRIPTIONS:
            if module["kind"] == "MazeModel":
                module["kind"] = "EvidenceMap" if module["name"] == "evidence" else "PaperModel"
            module["kind"] = _KINDS.get(module["kind"], module["kind"])


def migrate_module(module: Module) -> None:
    if module.kind == "feedback" and "stepping" in module.setup:
        _give_reflexes(module)


def _give_reflexes(policy: Module) -> None:
    """The first walks had a fixed stepping motion, and no estimate of their velocity. They act as before."""
    from lsf.control.feedback import COMMAND, LAST_ACTION, MISS, NEVER, VELOCITY, input_count
    from lsf.control.trim import FACTORS

    setup, arrays = policy.setup, policy.arrays
    stepping, lead, (step, speeds, *_) = np.array(setup.pop("stepping")), setup.pop("lead"), setup["clock"]
    setup["clock"].append(False)
    setup.update(stumble=[NEVER] * 2, horizon=2.0 if setup["from_falls"] else 1.0)
    if not arrays:
        return
    ahead, servos = (np.arange(round(1 / step)) * step + lead) % 1, stepping.shape[1]
    table = np.zeros((len(ahead) + 1, input_count(servos) + 1, servos + 2), np.float32)
    table[:-1, -1, :servos] = np.outer(np.sin(2 * np.pi * ahead), [1, -1]).clip(0) @ stepping[:2]
    sweeps = np.multiply.outer(1 - 4 * abs(ahead - 0.5), stepping[2:] * np.array(speeds)[:, None])
    table[:-1, COMMAND : COMMAND + 3, :servos] = sweeps
    arrays["reflexes"], width = table, setup["hidden"][0]
    arrays["trim"] = np.zeros((len(FACTORS), 3))
    # The two new inputs get weights of zero.
    for name in ("actor", "critic", "actor_moments", "critic_moments"):
        arrays[name] = np.insert(arrays[name], [MISS * width] * 2 * width, 0.0, axis=-1)
    arrays["input_moments"] = np.insert(arrays["input_moments"], [MISS] * 2, [[0.0], [1.0]], axis=1)
    if "under_way_memory" in arrays:
        added = [VELOCITY] * (LAST_ACTION - VELOCITY)
        arrays["under_way_memory"] = np.insert(arrays["under_way_memory"], added, 0.0, axis=1)
