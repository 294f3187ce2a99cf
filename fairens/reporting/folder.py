"""A run's folder: its tables, its report in each format, its figures and its manifest."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fairens.experiment.fingerprint import PACKAGE, digest, environment, source_digest
from fairens.experiment.store import Store
from fairens.outputs import write_files
from fairens.reporting.document import Document, Picture
from fairens.reporting.latex import to_latex
from fairens.reporting.markdown import to_markdown
from fairens.reporting.page import to_html
from fairens.reporting.results import Results
from fairens.reporting.tables import to_csv, to_parquet

# A new format is a function of the document, and a line here.
FORMATS: dict[str, Callable[[Document], str]] = {
    "summary.md": to_markdown,
    "summary.tex": to_latex,
    "report.html": to_html,
}
TABLES = ("trials", "summary", "comparisons", "timings", "ranks", "leaderboard")
OUTPUTS = (*(f"{name}.csv" for name in TABLES), "predictions.parquet", *FORMATS)


def write_folder(
    folder: Path,
    results: Results,
    document: Document,
    pictures: Sequence[Picture],
    extra_files: Mapping[str, str],
) -> None:
    files: dict[str, str | bytes] = {name: render(document) for name, render in FORMATS.items()}
    for name in TABLES:
        if (table := getattr(results, name)) is not None:
            files[f"{name}.csv"] = to_csv(table, results.parameters)
    if results.predictions is not None:
        files["predictions.parquet"] = to_parquet(results.predictions)
    for picture in (*pictures, *document.pictures):
        files[picture.file_name] = picture.svg
        if picture.pdf:
            files[Path(picture.file_name).with_suffix(".pdf").name] = picture.pdf
    files |= extra_files
    # What an earlier run wrote and this one does not would pass for this one's.
    outdated = _written_before(folder) - files.keys()
    files["manifest.json"] = _manifest(results, sorted(files))
    write_files({folder / name: content for name, content in files.items()})
    for name in outdated:
        (folder / name).unlink(missing_ok=True)


def stored_figures(results: Results, store: Store, options: Mapping[str, Any]) -> list[Picture]:
    """Drawing is most of a rerun's time, so figures are stored as trials are."""
    plan = results.experiments[0].plan
    code = source_digest(PACKAGE / "reporting"), version("matplotlib")
    traits = [asdict(row.setting.traits) for row in plan.rows]
    key = digest(results.trials.to_csv(), _stated(results), traits, plan.splits, options, code)
    if not plan.config.pdf and (stored := store.get([key])):
        return [Picture(*fields) for fields in stored[key]]
    from fairens.reporting.figures import draw_figures

    pictures = draw_figures(results, **options)
    if not plan.config.pdf:
        store.put({key: [(each.file_name, each.caption, each.svg) for each in pictures]})
    return pictures


def _written_before(folder: Path) -> set[str]:
    try:
        listed = json.loads((folder / "manifest.json").read_bytes())["files"]
        return {path.name for path in folder.iterdir() if path.name in listed}
    except OSError, ValueError, KeyError, TypeError:
        return set()


def _stated(results: Results) -> Any:
    """The config as JSON, in which an object from Python is only named."""
    config = results.experiments[0].plan.config.model_dump(exclude_defaults=True)
    return json.loads(json.dumps(config, default=lambda value: f"<{type(value).__name__}>"))


def _manifest(results: Results, files: list[str]) -> str:
    plans = [each.plan for each in results.experiments]
    described = {
        plan.name: {
            "protocol": {"splits": plan.splits, **asdict(plan.protocol)},
            "data": {"rows": len(plan.dataset.labels), "sha256": plan.dataset.checksum},
        }
        for plan in plans
    }
    settings = [row.setting for row in plans[0].rows]
    versions = environment(set().union(*(each.installed_names() for each in settings)))
    for setting in settings:
        for method in setting.own.values():
            versions |= method.code or {}
    data = described[plans[0].name] if results.ranks is None else {"datasets": described}
    manifest = {"config": _stated(results), **data, "versions": versions, "files": files}
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
