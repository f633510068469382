"""Brings what earlier releases stored up to the current format, as it is read."""

from typing import Any


def migrate_header(header: dict[str, Any]) -> None:
    """Updates a library file's JSON header in place."""
    if header["format"] < 2:
        for record in header["records"]:
            for module in record["modules"]:
                module["stats"] = module.pop("standing")
                if (module["strategy"], module["kind"]) == ("model", "MazeModel"):
                    module["kind"] = "EvidenceMap" if module["name"] == "evidence" else "PaperModel"
