"""A document as one web page that needs nothing else."""

from base64 import b64encode

lazy from jinja2 import Environment, PackageLoader, StrictUndefined

from fairens.document.blocks import Document


def to_html(document: Document, *, embedded: bool = False) -> str:
    """With `embedded`, a fragment whose styles leave the page around it alone."""
    templates = Environment(
        loader=PackageLoader("fairens.document"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    templates.filters["kind"] = lambda block: type(block).__name__
    name = "document.html" if embedded else "report.html"
    return templates.get_template(name).render(document=document)
