import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

import support
from fairens.document.blocks import Bullets, Document, Grid, Paragraph
from fairens.document.markdown import to_markdown
from support import ROOT

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
SCRIPT, IMAGE = "<script>window.ran=1</script>", '"><img src=x onerror=window.ran=1> $\\frac$ & |'
HOSTILE = "loans.csv --positive <b>yes</b> --group sex"


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("the test of report.html in a browser needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-quic"])


@pytest.fixture
def hostile(cli):
    names = {"male": SCRIPT, "female": IMAGE, "approved": "<b>yes</b>"}
    table = support.loans(300).replace(names).rename(columns={"trade": "<i>trade</i>"})
    table.to_csv("loans.csv", index=False)
    Path("study.yaml").write_text(
        "dataset: {path: loans.csv, label: decision, positive: <b>yes</b>, group: sex}\n"
        f"methods: [{{method: knn, label: '=1+1 {IMAGE}', grid: {{n_neighbors: [3, 5]}}}}]"
    )
    shutil.copytree(ROOT / "results/reference/crime", "results/crime")


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        (
            f"audit {HOSTILE} --prediction decision --within <i>trade</i> --out results",
            "audit/loans",
        ),
        (f"compare {HOSTILE} --label decision --splits 2 --jobs 1", "compare/loans"),
        ("run study.yaml --splits 2 --jobs 1", "study"),
        ("verify", "."),
    ],
    ids=["audit", "compare", "run", "verify"],
)
def test_the_page_works_offline_and_shows_names_as_text(
    browser, cli, hostile, no_download, line, folder
):
    assert cli(line).code == 0
    page, requests, errors = browser.new_context(offline=True).new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    address = Path("results", folder, "report.html").resolve().as_uri()
    page.goto(address)

    assert ([url for url in requests if not url.startswith("data:")], errors) == ([address], [])
    assert page.locator("script, b, i, img:not(figure img)").count() == 0
    assert page.evaluate(
        "document.images.length && [...document.images].every(i => i.naturalWidth)"
    )
    if line != "verify":
        assert all(name in page.inner_text("main") for name in (SCRIPT, IMAGE))
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_names_are_escaped_in_the_page_and_guarded_in_the_tables(cli, hostile):
    assert cli("run study.yaml --splits 1").code == 0
    page = Path("results/study/report.html").read_text("utf-8")
    assert ("<script" in page, "<i>" in page, "&lt;script&gt;" in page) == (False, False, True)
    assert "\n\"'=1+1" in Path("results/study/summary.csv").read_text("utf-8")


@pytest.mark.parametrize(
    "text", [SCRIPT, "a|b", "**a**", "[a](b)", "`a`", "_a_ b_c", "# a", "&amp;", "a\\|"]
)
def test_text_stays_text_in_markdown(text):
    blocks = [Paragraph(text), Bullets([text]), Grid([text, "x"], [[text, "y"]])]
    tokens = MarkdownIt().enable("table").parse(to_markdown(Document("t", blocks, [], [])))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    shown = ["".join(child.content for child in children) for children in inline]
    assert shown == ["t", text, text, text, "x", text, "y"]
