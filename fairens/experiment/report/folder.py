"""A run's folder: its tables, its report in each format, its figures and its manifest."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from fairens.document.blocks import Document, Picture
from fairens.document.latex import to_latex
from fairens.document.markdown import to_markdown
from fairens.document.page import to_html
from fairens.experiment.fingerprint import PACKAGE, digest, environment, source_digest
from fairens.experiment.results import Results
from fairens.experiment.run.store import Store
from fairens.files import write_files
from fairens.tables.formats.formulas import spreadsheet_safe
lazy from fairens.experiment.report.plots import draw_figures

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
    # A PDF stays, since a paper may include it.
    outdated = {
        name for name in _written_before(folder) - files.keys() if not name.endswith(".pdf")
    }
    files["manifest.json"] = _manifest(results, sorted(files))
    write_files({folder / name: content for name, content in files.items()})
    for name in outdated:
        (folder / name).unlink(missing_ok=True)


def stored_figures(results: Results, store: Store, options: Mapping[str, Any]) -> list[Picture]:
    """Drawing is most of a rerun's time, so figures are stored as trials are."""
    plan = results.plan
    code = source_digest(PACKAGE), version("matplotlib")
    traits = [asdict(row.spec.traits) for row in plan.rows]
    key = digest(results.trials.to_csv(), _stated(results), traits, plan.splits, options, code)
    if not plan.config.pdf and (stored := store.get([key])):
        return [Picture(*fields) for fields in stored[key]]

    pictures = draw_figures(results, **options)
    if not plan.config.pdf:
        store.put(
            {key: [(picture.file_name, picture.caption, picture.svg) for picture in pictures]}
        )
    return pictures


def _written_before(folder: Path) -> set[str]:
    try:
        listed = json.loads((folder / "manifest.json").read_bytes())["files"]
        return {path.name for path in folder.iterdir() if path.name in listed}
    except OSError, ValueError, KeyError, TypeError:
        return set()


def _stated(results: Results) -> Any:
    """The config as JSON, in which an object from Python is only named."""
    config = results.plan.config.model_dump(exclude_defaults=True)
    return json.loads(json.dumps(config, default=lambda value: f"<{type(value).__name__}>"))


def _manifest(results: Results, files: list[str]) -> str:
    plans = results.study.plans
    described = {
        plan.name: {
            "protocol": {"splits": plan.splits, **asdict(plan.splitting)},
            "data": {"rows": len(plan.dataset.labels), "sha256": plan.dataset.checksum},
        }
        for plan in plans
    }
    specs = [row.spec for row in plans[0].rows]
    versions = environment({*spec.installed_names() for spec in specs})
    for spec in specs:
        for method in spec.user_methods.values():
            versions |= method.code or {}
    data = {"datasets": described} if results.study.across_datasets else described[plans[0].name]
    manifest = {"config": _stated(results), **data, "versions": versions, "files": files}
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def to_parquet(table: pd.DataFrame) -> bytes:
    # A parameter may be a number in one row and a word in the next.
    mixed = table.select_dtypes(exclude=["number", "str"])
    return table.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False)


def to_csv(table: pd.DataFrame, as_written: Sequence[str] = ()) -> str:
    """Fractions to six places, empty where undefined. Columns in `as_written` are not rounded."""
    exact = {name: table[name].map(_as_written) for name in as_written if name in table}
    table = table.assign(**exact)
    return spreadsheet_safe(table).to_csv(
        index=False, float_format=lambda value: f"{value:z.6f}", lineterminator="\n"
    )


def _as_written(value: Any) -> str:
    return "" if pd.isna(value) else value if isinstance(value, str) else f"{value:.12g}"
