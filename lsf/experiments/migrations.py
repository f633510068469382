"""Brings what earlier releases stored up to the current format, as it is read."""

from pathlib import Path
from typing import Any

from lsf.errors import InputError
from lsf.experiments.experiment import FORMAT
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
