"""Results against the published tables."""

from pathlib import Path

from fairens.document.blocks import Document, Picture
from fairens.document.latex import to_latex
from fairens.document.markdown import to_markdown
from fairens.document.page import to_html
from fairens.errors import InputError
from fairens.experiment.report.folder import to_csv
from fairens.files import write_files
from fairens.reproduction.report import paper_tables, verification_report
from fairens.reproduction.verification import Verification


def verify_results(folder: Path) -> tuple[Document, bool]:
    """Write the verdicts in `folder`. The flag is False where a recorded match now differs."""
    if not folder.is_dir():
        raise InputError(f"there are no results in {folder}; make some with: fairens run crime")
    verification = Verification.of(folder)
    document = verification_report(verification)
    files = {
        **{f"{name}.csv": to_csv(table) for name, table in verification.by_name.items()},
        "reproduction.md": to_markdown(document),
        "reproduction.tex": to_latex(paper_tables(verification)),
        "report.html": to_html(document),
        **{block.file_name: block.svg for block in document.blocks if isinstance(block, Picture)},
    }
    write_files({folder / name: content for name, content in files.items()})
    return document, not verification.lost
