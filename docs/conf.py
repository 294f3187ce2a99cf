"""Sphinx settings. The site is the README, the pages that it lists, and the API reference."""

import re

import fairens

project, release = "fairens", fairens.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "data/*.md", "fairens/**.md"]
include_patterns += ["benchmarks/results/*.md", "results/reference/**.md"]
html_theme, html_title = "furo", "fairens"
html_permalinks_icon = "#"
myst_heading_anchors = 4
numpydoc_show_class_members = False
autodoc_typehints = "none"
suppress_warnings = ["toc.not_included"]


def _reference():
    """An entry for each public name."""
    lines = []
    for name in sorted(fairens.__all__, key=str.lower):
        value = getattr(fairens, name)
        kind = "class" if isinstance(value, type) else "function" if callable(value) else "module"
        options = {
            "class": [":members:", ":inherited-members: BaseEstimator,ClassifierMixin,Exception"],
            "module": [":members:"],
        }.get(kind, [])
        directive = "\n   ".join([f".. auto{kind}:: fairens.{name}", *options])
        lines += [f"## {name}", f"```{{eval-rst}}\n{directive}\n```"]
    return lines


def _extend(app, page, source):
    """Add what would be noise in the pages' plain Markdown: the menu and the generated entries."""
    if page == "README":
        pages = re.findall(r"^\| \[.*?\]\((.*?)\.md\)", source[0], re.MULTILINE)
        source[0] += "\n".join(["\n```{toctree}\n:hidden:", *pages, "```"])
    if page == "docs/api":
        source[0] = "\n\n".join([source[0], *_reference()])


def _skip(app, kind, name, member, skip, options):
    """scikit-learn documents the routing methods that it adds to every estimator."""
    return skip or name.endswith(("_request", "_routing"))


def setup(app):
    app.connect("autodoc-skip-member", _skip)
    app.connect("source-read", _extend)
