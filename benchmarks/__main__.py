"""python -m benchmarks [SUITE...]: time the suites, and write benchmarks/results/<suite>.md."""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import machine
from fairens.document.blocks import Document, Paragraph
from fairens.document.markdown import to_markdown
from fairens.files import write_files

RESULTS = Path(__file__).parent / "results"
SUITES = [
    path.stem
    for path in sorted(RESULTS.parent.glob("*.py"))
    if "\ndef measure(" in path.read_text("utf-8")
]

for name in sys.argv[1:] or SUITES:
    suite = import_module(f"benchmarks.{name}")
    title, _, method = suite.__doc__.partition("\n\n")
    blocks = [Paragraph(method), Paragraph(machine()), *suite.measure()]
    text = to_markdown(Document(title.rstrip("."), [], [], blocks))
    write_files({RESULTS / f"{name}.md": text})
    print(text, flush=True)
