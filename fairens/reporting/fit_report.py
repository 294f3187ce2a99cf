"""What `fit` found on its hold-out, and what it saved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, Self

from fairens.reporting import assessment_report as words
from fairens.reporting.assessment import Assessment
from fairens.reporting.document import Block, Document, Grid, Heading, Paragraph
from fairens.reporting.run_report import column_table
from fairens.tables.column import Column

UNREACHED = {inf: "none is enough", -inf: "any"}


@dataclass(frozen=True)
class Refit:
    """What the model that was trained on all rows says of itself.

    Attributes
    ----------
    binding : bool
        Whether a bound was asked of it, by the user or by the method's default.
    bound_met : bool or None
        None for a method that takes no bound.
    cutoffs : dict
        For each group, the least score that gets a yes; empty where no such rule holds.
    """

    path: Path
    binding: bool
    bound_met: bool | None
    shortfall: str
    cutoffs: Mapping[str, float]

    @classmethod
    def of(cls, estimator: Any, path: Path, cutoffs: Mapping[str, float], *, binding: bool) -> Self:
        met, shortfall = (
            getattr(estimator, "bound_met_", None),
            getattr(estimator, "shortfall_", ""),
        )
        cutoffs = cutoffs or getattr(estimator, "cutoffs_", None) or {}
        return cls(path, binding, None if met is None else bool(met), shortfall, cutoffs)

    def passed(self, hold_out: Assessment) -> bool:
        return self.bound_met is not False and not (self.binding and hold_out.verdict == "exceeds")


def fit_report(
    table: str, columns: Sequence[Column], plain: Assessment, ours: Assessment, refit: Refit
) -> Document:
    body: list[Block] = [
        column_table(columns),
        Heading(f"On a {ours.test:.0%} hold-out, with 95% intervals"),
        words.methods_table(list(dict.fromkeys([plain, ours]))),
        *(() if plain is ours else words.groups_tables(plain, ours)),
    ]
    if refit.cutoffs:
        lines = [[name, UNREACHED.get(at, f"{at:.12g}")] for name, at in refit.cutoffs.items()]
        score = repr(ours.dataset.score) if ours.dataset.score else "score before correction"
        body += [
            Heading(
                f"The least {score} that gets {ours.dataset.outcomes[1]!r} from the saved model"
            ),
            Grid(["group", "cut-off"], lines, range(1, 2)),
        ]
    finding = list(map(Paragraph, _finding(plain, ours, refit)))
    return Document(f"{ours.name} on {table}", finding, [], body)


def _finding(plain: Assessment, ours: Assessment, refit: Refit) -> Iterator[str]:
    yield f"On the hold-out, {ours.name} {words.performance(ours)}."
    if ours.constant_splits:
        yield "It is constant: it gave every hold-out row the same prediction."
    elif ours.skill <= 0:
        yield f"It does no better than {words.baseline_words(ours)}."
    if refit.bound_met is not False or ours.verdict == "exceeds":
        yield from words.verdict_sentences(ours)
    yield from words.wider_gaps(ours)
    if plain is not ours:
        yield f"With nothing done for fairness, the model {words.performance(plain)}."
    yield from words.side_effects(plain, ours)
    yield f"Refitted on all {len(ours.dataset.labels):,} rows and saved as {refit.path}."
    if refit.bound_met is False:
        yield f"The saved model does not meet its bound. {refit.shortfall}"
    elif not refit.passed(ours):
        yield "The saved model should not be relied on to meet the bound: the hold-out exceeds it."
