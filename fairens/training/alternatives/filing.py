"""A search as a table of candidates, and as a page that can be filed."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import batched
from pathlib import Path
from typing import Any

import pandas as pd

import fairens
from fairens.auditing.report import sign_off
from fairens.document.blocks import (
    Block,
    Bullets,
    Document,
    Facts,
    Grid,
    Heading,
    Paragraph,
    Picture,
    section,
)
from fairens.document.page import to_html
from fairens.document.wording import fraction, percent
from fairens.errors import listing
from fairens.files import write_files
from fairens.tables.formats.writing import table_bytes
from fairens.training.alternatives.performance import Figure, Performance
from fairens.training.alternatives.searcher import FOLD_COUNT, TODAY, Alternative, Search
lazy from fairens.document.canvas import COLOURS, GREY, canvas, to_svg

FILES = ("report.html", "candidates.csv")
MEASURES = {"auc": "AUC", "bad_rate": "approvals that go bad", "lowest_ratio": "lowest ratio"}
METHOD = [
    f"A quarter of the rows were set aside. On the others, every candidate was trained and tested "
    f"on the same {FOLD_COUNT} folds, and cut so as to approve the same share as today's model.",
    "A group's impact ratio is its approval rate over the highest rate of its attribute. An "
    "approval goes bad if its true label is not the favourable one.",
    "The columns that were left out are those that account for most of the gap. A retrained "
    "candidate is the same learner, fitted to labels that were moved toward a higher ratio. No "
    "candidate reads the group.",
    "A candidate qualifies if it loses no more AUC than is allowed, raises the lowest ratio, gives "
    "a group that is behind more approvals beyond chance, and gives none of them fewer beyond "
    "chance. Both tests are one-sided at 5%, shared among those groups. The qualifying candidate "
    "with the best lowest ratio is chosen.",
    "That one and today's model were then trained on all the searched rows, and compared on the "
    "rows set aside. The gain had to show there too.",
    "The search covers these candidates and this table. It does not show that no other alternative "
    "exists, and it knows the outcomes only of the people in the table.",
]


def candidates_table(search: Search) -> pd.DataFrame:
    """A row for each candidate, with each figure's change from today and its 95% interval."""
    lines, today = [], _figures(search.today)
    for alternative, own in search.tried.items():
        line: dict[str, Any] = {
            "candidate": alternative.name,
            "standing": _standing(search, alternative),
        }
        for name, figure in _figures(own).items() if isinstance(own, Performance) else ():
            change = figure - today[name]
            ends = zip((f"{name}_change_low", f"{name}_change_high"), change.interval, strict=True)
            line |= {name: figure.value, f"{name}_change": change.value, **dict(ends)}
        lines.append(line)
    return pd.DataFrame(lines)


def write_search(search: Search, document: Document, folder: Path) -> Path:
    page, table = (folder / name for name in FILES)
    write_files(
        {page: to_html(document), table: table_bytes(candidates_table(search).round(6), table)}
    )
    return page


def finding(search: Search) -> list[str]:
    today, count = search.today, len(search.tried) - 1
    attribute, group = min(today.ratios, key=lambda key: today.ratios[key].value)
    now = (
        f"Today's model approves {percent(today.approval_rate.value)} of the rows, with an AUC of "
        f"{fraction(today.auc.value)}. Its lowest impact ratio is {today.lowest_ratio.value:.2f}, "
        f"for {group!r} by {attribute}."
    )
    none = f"No less discriminatory alternative was found among {count} candidates."
    if not search.behind:
        return [none, now, "No group is behind by more than chance, so there is no gap to narrow."]
    if search.chosen is None:
        limit = f"{search.terms.max_loss:g}"
        return [none, now, f"None narrows the gap beyond chance and loses at most {limit} of AUC."]
    if search.refutation:
        tried = f"{search.chosen.name!r} was chosen, but on the rows set aside it"
        return [none, now, f"{tried} {search.refutation}."]
    before, after = (trained.performance for trained in search.confirmation)
    return [
        f"A less discriminatory alternative was found among {count} candidates: "
        f"{search.chosen.name!r}.",
        now,
        f"On {len(after.scores):,} rows that the search never saw, the alternative takes the "
        f"lowest ratio from {before.lowest_ratio.value:.2f} to {after.lowest_ratio.value:.2f}, "
        f"the AUC from {fraction(before.auc.value)} to {fraction(after.auc.value)}, and the "
        f"approvals that go bad from {percent(before.bad_rate.value)} to "
        f"{percent(after.bad_rate.value)}.",
        f"It gives {search.dataset.outcomes[1]!r} where its probability of that is above "
        f"{after.cutoffs[0]:.4f}.",
    ]


def search_report(search: Search, name: str, facts: Sequence[tuple[str, str]]) -> Document:
    """`facts` say what was searched: the learner, and any file."""
    dataset, today = search.dataset, search.today
    about = [
        *facts,
        ("Rows", f"{len(today.scores):,} searched, of {len(dataset.labels):,}"),
        ("Columns", listing(dataset.features.columns, dataset.features.shape[1])),
        ("Approval", f"{dataset.outcomes[dataset.favourable]!r}"),
        ("AUC that may be lost", f"{search.terms.max_loss:g}"),
        ("Made", f"{date.today():%Y-%m-%d}, by fairens {fairens.__version__}"),
    ]
    notes = [*dataset.notices]
    if not dataset.all_groups.certain:
        notes.append(
            "The groups are inferred. Their rates are regression estimates, which are true only "
            "if what went into the probabilities bears on the decisions through the group alone."
        )
    details = [
        *_confirmation(search),
        Heading("Each group's impact ratio"),
        *_ratio_tables(search),
        Heading("What was searched"),
        Facts(["", ""], about),
        Heading("Method"),
        Bullets(METHOD),
        *section("Notes on the data", notes),
        *sign_off(),
    ]
    legend = "In brackets: the change from today's model, and half its 95% interval."
    return Document(
        f"Search for less discriminatory alternatives: {name}",
        list(map(Paragraph, finding(search))),
        [_figure(search)],
        [Heading("Candidates"), _overview(search), Paragraph(legend)],
        details,
    )


def _figures(own: Performance) -> dict[str, Figure]:
    ratios = {f"ratio[{attribute}={group}]": x for (attribute, group), x in own.ratios.items()}
    return {name: getattr(own, name) for name in ("approval_rate", *MEASURES)} | ratios


def _standing(search: Search, alternative: Alternative) -> str:
    own = search.tried[alternative]
    if isinstance(own, str):
        return f"could not be fitted: {own}"
    if alternative is search.chosen:
        return "chosen, but not confirmed" if search.refutation else "chosen and confirmed"
    return "today" if own is search.today else search.objection(own) or "qualifies"


def _cell(figure: Figure, today: Figure) -> str:
    change = figure - today
    reach = change.interval[1] - change.value
    if not (change.value or reach):
        return fraction(figure.value)
    return f"{fraction(figure.value)} ({fraction(change.value, signed=True)} ± {fraction(reach)})"


def _overview(search: Search) -> Grid:
    lines = []
    for number, (alternative, own) in enumerate(search.tried.items()):
        cells = [
            "" if isinstance(own, str) else _cell(getattr(own, name), getattr(search.today, name))
            for name in MEASURES
        ]
        standing = _standing(search, alternative) if number else ""
        lines.append([_numbered(number, alternative), *cells, standing])
    return Grid(["candidate", *MEASURES.values(), ""], lines, range(1, 4), notes=True, spare=(2,))


def _numbered(number: int, alternative: Alternative) -> str:
    return f"{number}. {alternative.name}" if number else alternative.name


def _ratio_tables(search: Search) -> Iterator[Block]:
    """Three groups to a table, so that each fits the width of a sheet."""
    today = search.today.ratios
    for keys in batched(today, 3, strict=False):
        lines = [
            [_numbered(number, alternative), *(_cell(own.ratios[key], today[key]) for key in keys)]
            for number, (alternative, own) in enumerate(search.tried.items())
            if isinstance(own, Performance)
        ]
        header = ["candidate", *(f"{attribute}: {group}" for attribute, group in keys)]
        yield Grid(header, lines, range(1, len(header)))


def _confirmation(search: Search) -> Iterator[Block]:
    if search.chosen:
        before, after = (trained.performance for trained in search.confirmation)
        pairs = {words: (getattr(before, x), getattr(after, x)) for x, words in MEASURES.items()}
        for key, rate in before.rates.items():
            pairs[f"approval rate, {key[0]}: {key[1]}"] = rate, after.rates[key]
        lines = [[name, fraction(old.value), _cell(new, old)] for name, (old, new) in pairs.items()]
        yield Heading(f"On the {len(after.scores):,} rows set aside")
        yield Grid(["", TODAY, search.chosen.name], lines, range(1, 3))
        if absent := [key[1] for key in search.today.rates if key not in before.rates]:
            yield Paragraph(f"These figures leave out {listing(absent)}, with no row among them.")


def _figure(search: Search) -> Picture:
    with canvas(6.6, 3.4) as figure:
        axes = figure.subplots()
        for number, (alternative, own) in enumerate(search.tried.items()):
            if isinstance(own, Performance):
                chosen = alternative is search.chosen
                point = (own.lowest_ratio.value, own.auc.value)
                colour = COLOURS[1] if chosen else COLOURS[0] if number else "black"
                axes.plot(*point, marker="D" if chosen else "o", color=colour)
                offset = (5, 4) if number else (5, -11)
                axes.annotate(str(number or "today"), point, offset, textcoords="offset points")
        axes.axhline(search.today.auc.value - search.terms.max_loss, color=GREY, linestyle="--")
        axes.set(xlabel="lowest impact ratio", ylabel="AUC")
        axes.margins(0.08, 0.12)
        words = "The candidates, by their numbers below. One under the dashed line loses too much."
        if search.chosen:
            words += " The diamond was chosen."
        return Picture("alternatives.svg", words, to_svg(figure))
