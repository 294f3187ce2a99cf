"""A document as one web page that needs nothing else."""

from base64 import b64encode
from typing import Self

from fairens.reporting.document import Document, Grid


class Badge(str):
    """A cell that the page colours by its `tone`, which is a verdict."""

    tone: str

    def __new__(cls, text: str, tone: str) -> Self:
        badge = super().__new__(cls, text)
        badge.tone = tone
        return badge


class Facts(Grid):
    """Names and values, which the page shows without a header."""


class Form(Grid):
    """A table whose empty cells are to be filled in by hand."""


def to_html(document: Document, *, embedded: bool = False) -> str:
    """With `embedded`, a fragment whose styles leave the page around it alone."""
    from jinja2 import Environment, PackageLoader, StrictUndefined  # the terminal needs none of it

    templates = Environment(
        loader=PackageLoader("fairens.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    templates.filters["kind"] = lambda block: type(block).__name__
    name = "document.html" if embedded else "report.html"
    return templates.get_template(name).render(document=document)
