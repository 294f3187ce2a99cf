"""Copy these configs' results to results/reference, and their verdicts into the package."""

import shutil
import sys
from pathlib import Path

from fairens.workflows.verify import verify

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "results" / "reference"

shutil.rmtree(REFERENCE, ignore_errors=True)
for name in (Path(config).stem for config in sys.argv[1:]):
    shutil.copytree(ROOT / "results" / name, REFERENCE / name)

# The second pass judges against the new record, so that the report lists no lost match.
for _ in range(2):
    verify(REFERENCE)
    for table in ("reproduction", "explanations", "conclusions"):
        shutil.copy(REFERENCE / f"{table}.csv", ROOT / "fairens" / "reproduction" / "recorded")
for page in REFERENCE.rglob("report.html"):  # each repeats the Markdown and figures beside it
    page.unlink()
