"""Reading what is audited: decisions, stages, totals, scores and amounts, each on its own rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from fairens.auditing.audit_options import DECISIONS, AuditOptions
from fairens.auditing.groupings import (
    Partition,
    find_references,
    present,
    read_groupings,
    read_parts,
)
from fairens.errors import InputError, Notice, counted
from fairens.fairness.controls import Control
from fairens.fairness.groups import Floats, Groups, Indices, Mask
from fairens.fairness.inferred import InferredGroups
from fairens.fairness.rates import Sample
from fairens.spelling import option
from fairens.tables import roles
from fairens.tables.cutoff import read_cutoff
from fairens.tables.features import assumed_of_numbers, infer_features, read_features
from fairens.tables.names import is_logarithm
from fairens.tables.people import find_people, read_audited_table
from fairens.tables.roles import Outcome
from fairens.tables.table import Table, name_lines
from fairens.tables.values.cells import category_key

ALL_STAGES = "all stages"
# What a user may call the two sides of a number, to say which of them people want.
SCORE_SIDES = (("low", "no", "0"), ("high", "yes", "1"))
SIDES = ("low", "high")


@dataclass(frozen=True, eq=False)
class AuditedOutcome:
    """One outcome, on the rows that have it.

    Attributes
    ----------
    name : str
    rows : ndarray of int
        Their places in the table.
    sample : Sample
        Of decisions, or of an amount.
    groupings : tuple of Groups
        Each attribute, and last their crossing.
    words, phrases : tuple of str
        The values for negative and positive, and the same for a sentence.
    favourable : bool
        Whether people want the positive outcome, or a high amount.
    left_out : ndarray of float
        For each row of the table: 1 if a blank kept it out, and NaN if it never reached this stage.
    scores, cutoff, at_median
        Where the decisions were made from a score.
    unit : str
        What a score or an amount was written in.
    """

    name: str
    rows: Indices
    sample: Sample
    groupings: tuple[Groups, ...]
    words: tuple[str, str]
    phrases: tuple[str, str]
    favourable: bool
    left_out: Floats
    scores: Floats | None = None
    cutoff: float = np.nan
    at_median: bool = False
    unit: str = ""

    @cached_property
    def magnitude(self) -> float:
        """The usual size of its scores or amounts."""
        return float(abs(self.sample.outcomes if self.scores is None else self.scores).mean())

    @property
    def is_amount(self) -> bool:
        return self.sample.outcomes.dtype != bool

    @property
    def wanted(self) -> str:
        return self.phrases[self.favourable]

    @property
    def attributes(self) -> list[Groups]:
        """The groupings that are one column each, and known for every row."""
        return [groups for groups in self.groupings if groups.certain and not groups.attributes]


@dataclass(frozen=True, eq=False)
class AuditedTable:
    """`everyone`, `groupings`, `controls` and `parts` are of all the table's rows."""

    table: Table
    outcomes: list[AuditedOutcome]
    everyone: Sample
    groupings: tuple[Groups, ...]
    references: dict[str, str]
    controls: dict[str, Control]
    parts: Partition | None
    label_phrases: tuple[str, str]
    notices: list[str]


def read_audited(data: Path | pd.DataFrame, options: AuditOptions) -> AuditedTable:
    table = read_audited_table(data, options, options.columns)
    _check_roles(table, options)
    assumed, reader = assumed_of_numbers(table, options), _Reader(table, options)
    outcomes = [*reader.decisions(), *reader.amounts()]
    used = np.zeros(len(table), bool)
    for outcome in outcomes:
        used[outcome.rows] = True
    groupings = tuple(present(groups[used]) for groups in reader.groupings)
    roles.check_groups(groupings[-1])
    controls, on_controls = _read_controls(table, options)
    notices = [*table.notices, *assumed, *reader.notices]
    notices += [*_blank_groups(groupings, table.frame.index[used]), *on_controls]
    return AuditedTable(
        table,
        outcomes,
        reader.everyone,
        reader.groupings,
        find_references(groupings, options.reference),
        controls,
        read_parts(table, options, used),
        _phrases(reader.truth) if reader.truth else ("negative", "positive"),
        list(dict.fromkeys([*notices, *(_wanted(x, options) for x in outcomes)])),
    )


class _Reader:
    """What all the outcomes share: the groups, the labels, and how rows stand for people."""

    def __init__(self, table: Table, options: AuditOptions) -> None:
        self.table, self.options = table, options
        self.truth: Outcome | None = None
        if options.label:
            self.truth = self._yes_or_no(options.label, "label")
        self.columns = {
            name: self._yes_or_no(name, "prediction")
            for name in map(table.find, (*options.prediction, *options.stage))
        }
        self.groupings = read_groupings(table, options)
        weights = roles.read_weights(table, options.weight) if options.weight else None
        counts = roles.read_counts(table, options.count) if options.count else None
        sizes = {str(column.name): column for column in (weights, counts) if column is not None}
        self.complete, self.notices = roles.complete_rows(table, sizes)
        self.counts, labels = counts, _numbers(self.truth) if self.truth else None
        self.everyone = Sample(self.complete, labels, weights, self._ids(), counts)[:]
        if weights is not None and (weightless := (weights == 0).sum()):
            self.notices.append(f"Left out {counted(weightless, 'row')} with a weight of 0.")
        if labels is not None and len(lines := table.frame.index[np.isnan(labels)]):
            self.notices.append(
                f"The label is blank in {len(lines):,} of {len(table):,} rows "
                f"({name_lines(lines)}). They count in selection rates, but in no error rate."
            )

    def decisions(self) -> Iterator[AuditedOutcome]:
        table, options = self.table, self.options
        scores = roles.read_scores(table, options.score) if options.score else None
        if self.truth and scores is not None:
            roles.check_direction(scores, self.truth, self.counts)
        sides = [] if scores is None else [Outcome(str(scores.name), scores, SCORE_SIDES)]
        known = [*self.columns.values(), *filter(None, [self.truth]), *sides]
        stated = options.favourable
        if (
            options.amount
            and self._side is not None
            and not any(x.knows(str(stated)) for x in known)
        ):
            stated = None  # it is about the amounts alone
        totals = Outcome("", pd.Series(), (("not selected", "no"), ("selected", "yes")))
        favourable = roles.favourable_outcome(stated, *known, totals)[0]

        for name in dict.fromkeys(map(table.find, options.prediction)):
            column = self.columns[name]
            yield self._decided(name, _numbers(column), column, favourable)
        yield from self._stages(favourable)
        for name in map(table.find, options.selected):
            yield self._totals(name, favourable)
        if scores is not None:
            yield self._scored(scores, favourable)

    def amounts(self) -> Iterator[AuditedOutcome]:
        for name in dict.fromkeys(map(self.table.find, self.options.amount)):
            values, _, _, unit = self.table.cells(name).numbers()
            if is_logarithm(name):
                self.notices.append(
                    f"By its name, {name!r} is a logarithm. Read its gap, which is in log points: "
                    "a ratio of such means says nothing."
                )
            phrases = f"a low {name!r}", f"a high {name!r}"
            outcome = self._outcome(name, values, SIDES, phrases, self._side != 0)
            yield replace(outcome, sample=replace(outcome.sample, labels=None), unit=unit or "")

    def _ids(self) -> pd.Series | None:
        """Whose row each is: as stated, or by a key, or where rows repeat."""
        table, options = self.table, self.options
        if options.id or options.count:
            return roles.read_ids(table, options.id) if options.id else None
        described = map(table.find, filter(None, [options.score, *options.amount]))
        taken = set(map(table.find, [*options.roles, *options.drop])) - set(described)
        outcomes = np.zeros(len(table), np.intp)
        for column in filter(None, [*self.columns.values(), self.truth]):
            outcomes = 3 * outcomes + column.values.to_numpy(np.intp, na_value=2)
        groups = self.groupings[-1]
        groups = groups.likeliest() if isinstance(groups, InferredGroups) else groups
        free = [name for name in table.frame.columns if name not in taken]
        ids, notices = find_people(table, free, groups, outcomes)
        self.notices += notices
        return ids

    @property
    def _side(self) -> int | None:
        """Which side of an amount was stated to be the wanted one."""
        key = category_key(self.options.favourable or "")
        return SIDES.index(key) if key in SIDES else None

    def _outcome(
        self,
        name: str,
        values: Floats,
        words: tuple[str, str],
        phrases: tuple[str, str],
        favourable: bool,
        reached: Any = True,
    ) -> AuditedOutcome:
        """`values` are NaN where blank. Only the rows that `reached` marks could have one."""
        needed = np.where(reached, values, 0)
        filled, notices = roles.complete_rows(self.table, {name: pd.Series(needed)})
        if name != ALL_STAGES:  # each stage has told of its own blanks
            self.notices += notices
        filled &= self.complete
        rows = np.flatnonzero(filled & reached & (self.everyone.mass > 0))
        return AuditedOutcome(
            name,
            rows,
            replace(self.everyone, outcomes=values)[rows],
            tuple(present(groups[rows]) for groups in self.groupings),
            words,
            phrases,
            favourable,
            np.where(reached, ~filled, np.nan),
        )

    def _decided(
        self, name: str, values: Floats, column: Outcome, favourable: bool, reached: Any = True
    ) -> AuditedOutcome:
        outcome = self._outcome(name, values, column.words, _phrases(column), favourable, reached)
        return _with_decisions(outcome, outcome.sample.outcomes == 1)

    def _stages(self, favourable: bool) -> Iterator[AuditedOutcome]:
        """Each stage among those who passed the one before, and then all of them together."""
        stages = [self.columns[x] for x in dict.fromkeys(map(self.table.find, self.options.stage))]
        through = np.full(len(self.table), float(favourable))  # each row's latest decision
        for stage in stages:
            values, reached = _numbers(stage), through == favourable
            if len(lines := self.table.frame.index[~reached & (values == favourable)]):
                self.notices.append(
                    f"Left {counted(len(lines), 'row')} out of {stage.column!r}, which they pass "
                    f"without having passed the stage before ({name_lines(lines)})."
                )
            if (reached & ~np.isnan(values) & (self.everyone.mass > 0)).any():
                yield self._decided(stage.column, values, stage, favourable, reached)
            elif stage is stages[0] or reached.any():
                raise InputError(f"column {stage.column!r} is blank for all who reached that stage")
            else:
                self.notices.append(f"Nobody reached the stage {stage.column!r}.")
            through = np.where(reached, values, through)
        if len(stages) > 1:
            yield self._decided(ALL_STAGES, through, stages[-1], favourable)

    def _totals(self, name: str, favourable: bool) -> AuditedOutcome:
        """Each row of totals becomes two: those who were selected, and the rest."""
        selected, words = roles.read_scores(self.table, name), ("not selected", "selected")
        wrong = (selected < 0) | (selected % 1 > 0) | (selected > self.counts)
        roles.refuse(selected, wrong, f"is not a whole number from 0 to {self.options.count!r}")
        outcome = self._outcome(name, selected.to_numpy(), words, ("a no", "a yes"), favourable)
        sample, size = outcome.sample, len(outcome.rows)
        counts = np.concatenate([sample.outcomes, sample.people - sample.outcomes])
        kept = np.flatnonzero(counts)
        return replace(
            outcome,
            rows=outcome.rows[kept % size],
            sample=replace(sample[kept % size], outcomes=kept < size, counts=counts[kept]),
            groupings=tuple(groups[kept % size] for groups in outcome.groupings),
        )

    def _scored(self, column: pd.Series, favourable: bool) -> AuditedOutcome:
        """Without a cut-off, a yes is a score above the whole sample's median."""
        name = str(column.name)
        outcome = self._outcome(name, column.to_numpy(), SIDES, SIDES, favourable)
        scores, mass = outcome.sample.outcomes, outcome.sample.mass
        if self.options.cutoff is None:
            below, above = (
                sign * np.quantile(sign * scores, 0.5, weights=mass, method="inverted_cdf")
                for sign in (1, -1)
            )
            cutoff, decisions = (below + above) / 2, scores > below
            sides = "at or below the median", "above the median"
        else:
            cutoff, notices = read_cutoff(self.table.cells(name), self.options.cutoff)
            self.notices += notices
            stated = str(self.options.cutoff).removesuffix(".0")
            decisions, sides = scores >= cutoff, (f"under {stated}", f"of {stated} or more")
        return replace(
            _with_decisions(outcome, decisions),
            phrases=(f"a score {sides[0]}", f"a score {sides[1]}"),
            scores=scores,
            cutoff=cutoff,
            at_median=self.options.cutoff is None,
            unit=self.table.cells(name).numbers().unit or "",
        )

    def _yes_or_no(self, column: str, role: str) -> Outcome:
        options = self.options
        positive = getattr(options, f"{role}_positive") or options.positive
        try:
            return roles.read_outcome(
                self.table,
                column,
                positive,
                self.truth,
                negative=options.negative,
                bands=options.bands,
            )
        except roles.ValueNotFoundError as error:
            if not (options.label and (options.prediction or options.stage)):
                raise
            raise InputError(
                f"{error}; if it is coded unlike the other column, "
                f"use {option(f'{role}_positive', 'VALUE')}"
            ) from None


def _check_roles(table: Table, options: AuditOptions) -> None:
    """A group explains nothing of itself, and neither does an outcome."""
    groups = ("group", "group_probability")
    roles.check_one_role(table, options, [*groups, *DECISIONS, "amount", "control"])
    roles.check_one_role(table, options, [*groups, "label"])


def _read_controls(table: Table, options: AuditOptions) -> tuple[dict[str, Control], list[str]]:
    if not options.control:
        return {}, []
    names = list(dict.fromkeys(map(table.find, options.control)))
    others = [name for name in table.frame.columns if name not in names]
    columns, unused = infer_features(
        table, exclude=others, types=options.types, bands=options.bands, use=names
    )
    if not columns:
        raise InputError(f"{option('control')} needs a column that varies. {' '.join(unused)}")
    features, on_reading = read_features(table, columns)
    with ThreadPoolExecutor(2) as pool:  # most of the work is sorting, which frees the GIL
        controls = pool.map(Control.of, [features[name] for name in features])
    return dict(zip(features, controls, strict=True)), [*unused, *on_reading]


def _with_decisions(outcome: AuditedOutcome, decisions: Mask) -> AuditedOutcome:
    return replace(outcome, sample=replace(outcome.sample, outcomes=decisions))


def _numbers(column: Outcome) -> Floats:
    return column.values.to_numpy(float, na_value=np.nan)


def _phrases(column: Outcome) -> tuple[str, str]:
    no, yes = (" or ".join(map(repr, members)) for members in column.members)
    return no or f"anything but {yes}", yes


def _blank_groups(groupings: tuple[Groups, ...], lines: pd.Index) -> list[str]:
    return [
        f"Left {len(blank):,} of {len(lines):,} rows out of the groups by {groups.attribute!r}, "
        f"because it is blank ({name_lines(blank)})."
        for groups in groupings
        if not groups.attributes and len(blank := lines[~groups.counted])
    ]


def _wanted(outcome: AuditedOutcome, options: AuditOptions) -> str:
    fact = f"The outcome that people want is taken to be {outcome.wanted}"
    if options.favourable is not None:
        return f"{fact}."
    other = option("favourable", outcome.words[0] or "VALUE")
    return Notice(f"{fact}.", f"If it is not, use {other}.")
