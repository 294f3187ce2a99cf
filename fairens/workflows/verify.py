"""Results against the published tables."""

from pathlib import Path

from fairens.errors import InputError
from fairens.outputs import write_files
from fairens.reporting.document import Document
from fairens.reporting.markdown import to_markdown
from fairens.reporting.page import to_html
from fairens.reporting.results import to_csv
from fairens.reproduction.cells import KEY, idle_matches, judge_cells
from fairens.reproduction.conclusions import judge_conclusions
from fairens.reproduction.evidence import Evidence, recorded
from fairens.reproduction.explanations import try_explanations
from fairens.reproduction.report import verification_report


def verify(folder: Path) -> tuple[Document, bool]:
    """Write the verdicts in `folder`. The flag is False where a recorded match now differs."""
    if not folder.is_dir():
        raise InputError(f"there are no results in {folder}; make some with: fairens run crime")
    evidence = Evidence(folder)
    cells, attempts = judge_cells(evidence), try_explanations(evidence)
    conclusions = judge_conclusions(evidence)

    matched_before = recorded("reproduction").query("verdict == 'match'")[KEY]
    lost = [
        f"{cell.experiment} {cell.method} {cell.metric} is {cell.ours:.4f}, not {cell.value}"
        for cell in cells.query("verdict == 'differs'").merge(matched_before).itertuples()
    ]
    document = verification_report(
        cells, idle_matches(cells, evidence), attempts, conclusions, lost
    )
    files = {
        "reproduction.csv": to_csv(cells),
        "explanations.csv": to_csv(attempts),
        "conclusions.csv": to_csv(conclusions),
        "reproduction.md": to_markdown(document),
        "report.html": to_html(document),
        **{picture.file_name: picture.svg for picture in document.pictures},
    }
    write_files({folder / name: content for name, content in files.items()})
    return document, not lost
