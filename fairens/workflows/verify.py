"""Results against the published tables."""

from pathlib import Path

from fairens.errors import InputError
from fairens.outputs import write_files
from fairens.reporting.document import Document, Picture
from fairens.reporting.markdown import to_markdown
from fairens.reporting.page import to_html
from fairens.reporting.tables import to_csv
from fairens.reproduction.findings import Findings
from fairens.reproduction.report import verification_report


def verify(folder: Path) -> tuple[Document, bool]:
    """Write the verdicts in `folder`. The flag is False where a recorded match now differs."""
    if not folder.is_dir():
        raise InputError(f"there are no results in {folder}; make some with: fairens run crime")
    found = Findings.of(folder)
    document = verification_report(found)
    files = {
        **{f"{name}.csv": to_csv(table) for name, table in found.by_name.items()},
        "reproduction.md": to_markdown(document),
        "report.html": to_html(document),
        **{each.file_name: each.svg for each in document.blocks if isinstance(each, Picture)},
    }
    write_files({folder / name: content for name, content in files.items()})
    return document, not found.lost
