"""Copy results to results/reference, and their verdicts into the package.

    python scripts/record_reference.py [--results DIR] NAME...

A name is a config, by name or path, or a study. The other recorded results stay as they are.
"""

import argparse
import re
import shutil
from pathlib import Path

from fairens.experiment.config.schema import bundled_configs
from fairens.reproduction import trial_tables
from fairens.reproduction.choices import CHOICES
from fairens.reproduction.studies import STUDIES
from fairens.reproduction.verification import Verification
from fairens.reproduction.verify import verify_results

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "results" / "reference"
# These repeat the Markdown and figures beside them, and times differ on every run.
NOT_RECORDED = shutil.ignore_patterns("report.html", "summary.tex", "timings.csv")


def copy_results(results: Path, reference: Path, names: list[str]) -> None:
    """Replace the named folders, and drop any that no config or study makes any more."""
    known = {*bundled_configs(), *(study.name for study in STUDIES)}
    for name in names:
        if name not in known or not (results / name / "trials.csv").is_file():
            raise SystemExit(f"{results} has no results of a bundled config or study named {name}")
    if results.resolve() == reference.resolve():
        raise SystemExit("the results to record cannot be the reference itself")
    for folder in reference.iterdir():
        if folder.is_dir() and (folder.name in names or folder.name not in known):
            shutil.rmtree(folder)
    for name in dict.fromkeys(names):
        shutil.copytree(results / name, reference / name, ignore=NOT_RECORDED)


def drop_unseen_figures(reference: Path) -> None:
    """Keep those of the papers' experiments, and of the folders that the manual links to."""
    manual = "".join(
        page.read_text("utf-8") for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    )
    for summary in reference.glob("*/summary.md"):
        folder = summary.parent
        if folder.name not in CHOICES and f"reference/{folder.name}/" not in manual:
            summary.write_text(re.sub(r"\n!\[.*\n", "", summary.read_text("utf-8")), "utf-8")
            for figure in folder.glob("*.svg"):
                figure.unlink()


def record_verdicts() -> None:
    # The second pass judges against the new record, so that the report lists no lost match.
    for _ in range(2):
        verify_results(REFERENCE)
        for name in Verification.TABLES:
            shutil.copy(REFERENCE / f"{name}.csv", trial_tables.RECORDED)
        trial_tables.recorded.cache_clear()
    (REFERENCE / "report.html").unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--results", type=Path, default=ROOT / "results")
    parser.add_argument("names", nargs="*", type=lambda name: Path(name).stem)
    arguments = parser.parse_args()
    copy_results(arguments.results, REFERENCE, arguments.names)
    drop_unseen_figures(REFERENCE)
    record_verdicts()
