"""A document as one web page that needs nothing else."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairens.reporting.document import Document


def to_html(document: Document) -> str:
    templates = Environment(
        loader=PackageLoader("fairens.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates.get_template("report.html").render(document=document)
