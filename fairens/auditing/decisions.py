"""A table's decisions, with their groups and any true labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairens.auditing.audit_options import AuditOptions
from fairens.auditing.groupings import blank_groups, find_references, present, read_parts
from fairens.errors import InputError, counted
from fairens.fairness.groups import Floats, Groups, Mask
from fairens.fairness.rates import Sample
from fairens.spelling import option
from fairens.tables.formats.reading import read_table
from fairens.tables.roles import (
    Outcome,
    ValueNotFoundError,
    check_groups,
    favourable_outcome,
    read_ids,
    read_outcome,
    read_roles,
)
from fairens.tables.table import Table

# What a user may call a score's two sides, to say which of them people want.
SCORE_SIDES = (("low", "no", "0"), ("high", "yes", "1"))


@dataclass(frozen=True, eq=False)
class AuditedModel:
    """One column of decisions, or of scores with the cut-off that makes decisions of them.

    `words` are the values for negative and positive, and `outcomes` the same for a sentence.
    """

    name: str
    sample: Sample
    words: tuple[str, str]
    outcomes: tuple[str, str]
    scores: Floats | None = None
    cutoff: float = np.nan


@dataclass(frozen=True, eq=False)
class Decisions:
    """The rows that can be audited. `everyone` and `left_out` cover the others too."""

    table: Table
    models: list[AuditedModel]
    groups: Groups
    parts: Groups | None
    label_words: tuple[str, str]
    favourable: bool
    min_group: int
    references: dict[str, str]
    everyone: Groups
    left_out: Sample
    notices: list[str]


def read_decisions(data: Path | pd.DataFrame, options: AuditOptions) -> Decisions:
    table = read_table(data, options, columns=options.columns)
    truth = _outcome(table, options.label, options, "label") if options.label else None
    columns = dict.fromkeys(map(table.find, options.prediction))
    decided = [_outcome(table, column, options, "prediction", truth) for column in columns]
    outcomes = [*decided, *filter(None, [truth])]
    roles = read_roles(table, options, truth, decided, options.count)
    scores, weights, counts, complete = roles.scores, roles.weights, roles.counts, roles.complete
    ids, notices = read_ids(table, options.id) if options.id else None, roles.notices

    everyone = Groups.of(roles.groups, allow_blank=True)
    left_out = Sample(~complete, ids=ids, counts=None if counts is None else counts.fillna(0))
    kept = complete & (counts is None or counts.to_numpy() > 0)
    if weights is not None and (weightless := kept & (weights.to_numpy() == 0)).any():
        kept &= ~weightless
        notices.append(f"Left out {counted(weightless.sum(), 'row')} with a weight of 0.")
    groups = present(everyone[kept])
    check_groups(groups)
    notices += blank_groups(groups, table.frame.index[kept])

    def sample(decisions: Any) -> Sample:
        labels = _mask(truth) if truth else None
        return Sample(decisions, labels, weights, ids, counts)[kept]

    models = [
        AuditedModel(each.column, sample(_mask(each)), each.words, _words(each)) for each in decided
    ]
    if scores is not None:
        models.append(_scored(scores[kept], sample(complete), roles.cutoff))
        outcomes.append(Outcome(str(scores.name), scores, SCORE_SIDES))
    favourable, _ = favourable_outcome(options.favourable, *outcomes)
    return Decisions(
        table.rows(kept),
        models,
        groups,
        read_parts(table.rows(kept), options),
        _words(truth) if truth else ("negative", "positive"),
        favourable,
        options.min_group_rows(people(models[0].sample).sum()),
        find_references(groups, options.reference),
        everyone,
        left_out,
        [*table.notices, *notices],
    )


def people(sample: Sample) -> Floats:
    """How many people each row stands for."""
    return np.ones(len(sample.decisions)) if sample.counts is None else np.asarray(sample.counts)


def mass(sample: Sample) -> Floats:
    """How much each row counts in a rate."""
    return people(sample) * (1 if sample.weights is None else sample.weights)


def _outcome(
    table: Table, column: str, options: AuditOptions, role: str, like: Outcome | None = None
) -> Outcome:
    positive = getattr(options, f"{role}_positive") or options.positive
    try:
        return read_outcome(
            table, column, positive, like, negative=options.negative, bands=options.bands
        )
    except ValueNotFoundError as error:
        if not (options.label and options.prediction):
            raise
        raise InputError(
            f"{error}; if it is coded unlike the other column, "
            f"use {option(f'{role}_positive', 'VALUE')}"
        ) from None


def _mask(outcome: Outcome) -> Mask:
    return outcome.values.to_numpy(bool, na_value=False)


def _words(outcome: Outcome) -> tuple[str, str]:
    no, yes = (" or ".join(map(repr, members)) for members in outcome.members)
    return no or f"anything but {yes}", yes


def _scored(scores: pd.Series, sample: Sample, cutoff: float | None) -> AuditedModel:
    """Without a cut-off, a yes is a score above the whole sample's median."""
    values = scores.to_numpy()
    if cutoff is None:
        below, above = (
            sign * np.quantile(sign * values, 0.5, weights=mass(sample), method="inverted_cdf")
            for sign in (1, -1)
        )
        cutoff, decisions = (below + above) / 2, values > below
        sides = "at or below the median", "above the median"
    else:
        decisions, sides = values >= cutoff, (f"under {cutoff:.10g}", f"of {cutoff:.10g} or more")
    decided = Sample(decisions, sample.labels, sample.weights, sample.ids, sample.counts)
    outcomes = f"a score {sides[0]}", f"a score {sides[1]}"
    return AuditedModel(str(scores.name), decided, ("low", "high"), outcomes, values, cutoff)
