"""The manual's examples run as written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from fairens.cli import app
from fairens.reproduction.trial_tables import recorded
from support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data/README.md"]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def run_commands(cli, block):
    """Blocks marked `console` are for running; those marked `sh` need more than fairens."""
    lines = block.replace("\\\n", "").splitlines()
    commands = filter(None, (shlex.split(line, comments=True) for line in lines))
    results = [cli("", *words[1:]) for words in commands]
    assert [result.code for result in results] == [0] * len(results), [r.err for r in results]
    return results


def test_the_readmes_walk_through(cli):
    results = run_commands(cli, "".join(examples(ROOT / "README.md", "console")))
    [compared] = [result.out for result in results if "Recommended: Parity" in result.out]
    assert "widens another: the true-positive-rate gap" in compared
    decided = pd.read_csv("decided.csv")
    rates = (decided["prediction"] == ">50K").groupby(decided["sex"]).mean()
    assert abs(rates.diff().iloc[1]) < 0.04


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page.name != "README.md"
        and re.search("```(console|python|yaml)", page.read_text("utf-8"))
    ],
    ids=lambda page: page.name,
)
def test_a_pages_examples(cli, page, loans, capsys):
    """In the page's order. A `text` block quotes the latest output, and `...` skips some."""
    scope, printed = {"__name__": "example"}, ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        match language:
            case "console":
                printed = "".join(result.out for result in run_commands(cli, block))
            case "yaml":
                Path("example.yaml").write_text(block, "utf-8")
                assert cli("run example.yaml --splits 1").code == 0
            case "python":
                exec(block, scope)
                printed = capsys.readouterr().out
            case "text":
                for quote in block.split("..."):
                    assert " ".join(quote.split()) in " ".join(printed.split())


def test_the_readmes_python():
    scope = {}
    exec("\n".join(examples(ROOT / "README.md", "python")), scope)
    assert scope["model"].bound_met_


def test_the_readme_states_the_recorded_count():
    matches = (recorded("reproduction")["verdict"] == "match").sum()
    assert f"{matches} of the 86" in (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize("page", ["README.md", "docs/reproduction.md"])
def test_the_counts_of_conclusions_are_the_recorded_ones(page):
    count = recorded("conclusions")["verdict"].value_counts()
    words = "hold {holds} times, fail {fails} times and are inconclusive {inconclusive} times"
    assert words.format(**count) in " ".join((ROOT / page).read_text("utf-8").split())


def test_the_readmes_table_is_the_recorded_one():
    summary = pd.read_csv(ROOT / "results/reference/census_plain_and_corrected/summary.csv")
    shown = summary[summary["max_gap"].fillna(0) == 0].iloc[1:]
    for plain, corrected in zip(shown[::2].itertuples(), shown[1::2].itertuples(), strict=True):
        cells = (
            " → ".join(f"{getattr(row, name):.3f}"[1:] for row in (plain, corrected))
            for name in ("sd_mean", "accuracy_mean", "eo_mean")
        )
        assert " | ".join(cells) in (ROOT / "README.md").read_text("utf-8")


def test_the_reference_holds_just_the_figures_that_a_page_shows():
    reference = ROOT / "results/reference"
    linked = {
        (page.parent / link).resolve()
        for page in [*PAGES, *reference.rglob("*.md")]
        for link in re.findall(r"\]\(([^)]+\.(?:svg|tex))\)", page.read_text("utf-8"))
    }
    kept = {path.resolve() for path in reference.rglob("*") if path.suffix in (".svg", ".tex")}
    assert kept == {path for path in linked if path.is_relative_to(reference.resolve())}


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    ]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", ["", *(c.name for c in app.registered_commands)])
def test_every_help_has_an_example(cli, name):
    assert re.search(rf"Example:\n.*fairens {name}", cli(f"{name} --help").out)
