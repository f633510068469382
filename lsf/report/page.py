"""Writes summary.json, figures/ and the page that shows them."""

import base64
import contextlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import jinja2

from lsf.experiments.claims import new_folder, writing
from lsf.experiments.folder import Run
from lsf.experiments.lineage import family_tree
from lsf.experiments.study import STATISTICS, Sample, Series, Study, Topic
from lsf.experiments.summary import summarise
from lsf.files import write_file
from lsf.report import tables
from lsf.report.curves import curves_by_steps, learning_curves, strategy_strips
from lsf.report.family import family_plots, family_sample, has_family
from lsf.report.headline import headline
from lsf.report.intervals import method_intervals, sweep_plots
from lsf.report.known_maps import known_maps
from lsf.report.maps import maze_maps
from lsf.report.motions import motion_plots, progress_plots
from lsf.report.plotting import PALETTE, Plot, colours, house_style
from lsf.report.predictions import prediction_plots
from lsf.report.translation import translation_plots


def write_report(runs: Sequence[Run], out: Path | None, locked: bool = False) -> Path:
    """Returns the page. With `locked`, the caller holds the run's folder and has written episodes.csv."""
    if len(runs) > 1 or out is not None or runs[0].is_bundled:
        study = Study(runs)
        with new_folder(out, "report") as folder:
            return _write(study, folder)
    (run,) = runs
    with contextlib.nullcontext() if locked else writing(run.path):
        if not locked:
            run.write_episodes()
        return _write(Study(runs), run.path)


def _write(study: Study, folder: Path) -> Path:
    summary, topics, shown = summarise(study), study.topics, _shown_series(study)
    write_file(folder / "summary.json", json.dumps(summary, indent=1, allow_nan=False) + "\n")
    sections: dict[str, list[Iterable[Plot]]] = {
        "Sweep": [sweep_plots(topics)],
        "Learning": [
            progress_plots(topics, shown),
            learning_curves(topics, shown),
            curves_by_steps(topics, shown),
            method_intervals(topics, shown),
        ],
        "Motions": [motion_plots(topics)],
        "Mazes": [maze_maps(topics, shown), known_maps(topics, shown)],
        "Models": [prediction_plots(topics, shown)],
        "Strategies": [strategy_strips(topics, shown), family_plots(topics)],
        "Translation": [translation_plots(summary)],
    }
    with house_style():
        figures = {
            title: [
                (plot.name, plot.caption, _data_uri("svg+xml", plot.save(folder / "figures")))
                for plots in kinds
                for plot in plots
            ]
            for title, kinds in sections.items()
        }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("lsf.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    strip = folder / "strip.png"
    page = templates.get_template("page.html").render(
        study=study,
        summary=summary,
        headline=headline(summary),
        tables=tables,
        statistics=STATISTICS,
        colours={series.label: colour for series, colour in shown.items()},
        sections={title: each for title, each in figures.items() if each},
        families=[_family(topic) for topic in topics if has_family(topic)],
        film=(folder / "film.mp4").is_file(),
        strip=strip.is_file() and _data_uri("png", strip.read_bytes()),
    )
    write_file(folder / "report.html", page)
    return folder / "report.html"


def _shown_series(study: Study) -> dict[Series, str]:
    """Those to draw, with their colours. Of a sweep too large to tell apart, each method's best point."""
    series = study.series
    if len(series) > len(PALETTE):
        best: dict[str, Sample] = {}
        for topic in study.topics:
            for sample in sorted(topic.begun, key=lambda each: each.merit):
                best[sample.series.name] = sample
        series = [each for each in series if each.name in best and best[each.name].series is each]
    methods = [each.variant.method for each in series]
    if len(series) <= len(PALETTE):
        return dict(zip(series, colours(methods), strict=True))
    distinct = list(dict.fromkeys(methods))  # Dashes will tell one method's series apart.
    return {each: colours(distinct)[distinct.index(each.variant.method)] for each in series}


def _family(topic: Topic) -> dict[str, Any]:
    sample = family_sample(topic)
    record = sample.begun[sample.typical_run]
    return {"task": topic.name, "sample": sample, "members": family_tree(record), "champion": record.champion}


def _data_uri(kind: str, image: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
