"""All that an audit measures."""

from dataclasses import dataclass, field, replace

import pandas as pd

from fairens.auditing.audit_options import AuditOptions
from fairens.auditing.blanks import blank_behind, left_out_unevenly
from fairens.auditing.comparison import Case
from fairens.auditing.decisions import AuditedModel, Decisions
from fairens.auditing.drivers import Drivers, find_drivers
from fairens.auditing.gaps import Gaps, Rules, is_reliable, judge_gaps
from fairens.auditing.proxies import Proxies, find_proxies
from fairens.auditing.scores import ScoreFindings, examine_scores
from fairens.auditing.within import Within, judge_within
from fairens.errors import InputError, listing, sized
from fairens.fairness.constraints import SELECTION_RATE
from fairens.fairness.goal import Bounds
from fairens.spelling import option
lazy from fairens.auditing.situation import unlike_rows
lazy from fairens.tables.features import infer_features, read_features


@dataclass(frozen=True, eq=False)
class ModelFindings:
    model: AuditedModel
    gaps: Gaps
    blank_behind: list[Case]
    within: Within | None
    scores: ScoreFindings | None
    drivers: list[Drivers] = field(default_factory=list)
    situation: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Findings:
    options: AuditOptions
    bounds: Bounds
    decisions: Decisions
    models: list[ModelFindings]
    left_out_unevenly: Case | None
    notices: list[str]
    proxies: list[Proxies] = field(default_factory=list)

    @property
    def gated(self) -> bool:
        return bool(self.models[0].gaps.gate)

    @property
    def passed(self) -> bool:
        return all(each.gaps.passed for each in self.models)


def examine(decisions: Decisions, options: AuditOptions, bounds: Bounds) -> Findings:
    models = [_examine_model(model, decisions, bounds) for model in decisions.models]
    notices = [*decisions.notices, *_small_groups(models[0].gaps), _wanted(decisions, options)]
    findings = Findings(options, bounds, decisions, models, left_out_unevenly(decisions), notices)
    return _with_features(findings) if options.needs_features else findings


def _examine_model(model: AuditedModel, decisions: Decisions, bounds: Bounds) -> ModelFindings:
    rules = Rules(bounds, decisions.favourable, decisions.min_group, decisions.references)
    [gaps] = judge_gaps([(model.sample, decisions.groups)], rules)
    return ModelFindings(
        model,
        gaps,
        list(blank_behind(gaps, decisions.favourable)),
        judge_within(gaps, decisions.parts, rules) if decisions.parts else None,
        None if model.scores is None else examine_scores(model, gaps),
    )


def _with_features(findings: Findings) -> Findings:
    """Add what was asked about the other columns. A plain audit loads none of these libraries."""

    options, decisions, models = findings.options, findings.decisions, findings.models
    table, attributes = decisions.table, decisions.groups.compared(separately=True)
    columns, unused = infer_features(
        table, exclude=[*options.roles, *options.drop], types=options.types, bands=options.bands
    )
    if not columns:
        asked = next(name for name in ("drivers", "proxies", "situation") if getattr(options, name))
        raise InputError(f"{option(asked)} needs columns besides the decision, label and group")
    features, on_reading = read_features(table, columns)
    notices = [*unused, *on_reading, f"Rows were compared on: {', '.join(features.columns)}."]

    proxies = []
    if options.proxies:
        for each in attributes:
            if found := find_proxies(each, decisions.models[0].sample, features):
                proxies.append(found)
            else:
                notices.append(f"The groups by {each.attribute!r} are too small to find proxies.")
    if options.drivers:
        models = [replace(each, drivers=[]) for each in models]
        for own in models:
            for compared in own.gaps.comparisons(among=attributes):
                if drivers := find_drivers(compared, own.model.sample, features):
                    own.drivers.append(drivers)
                else:
                    notices.append(
                        f"The groups by {compared.groups.attribute!r} have too few rows to account "
                        f"for their {compared.rate.gap_words}."
                    )
    if options.situation:
        settings = decisions, features, options.neighbors, options.threshold
        models = [replace(each, situation=unlike_rows(each.model, *settings)) for each in models]
    notices = list(dict.fromkeys([*findings.notices, *notices]))
    return replace(findings, models=models, proxies=proxies, notices=notices)


def _small_groups(gaps: Gaps) -> list[str]:
    notices, least = [], f"{gaps.min_group:,} rows ({option('min_group')})"
    for each in gaps.comparisons(SELECTION_RATE):
        sizes = dict(zip(each.groups.names, each.people.members.astype(int), strict=True))
        if not is_reliable(each, gaps.min_group):
            notices.append(
                f"Fewer than two groups by {each.groups.attribute!r} have at least {least}, so "
                "every group counts, however small, and the observed gap is unreliable."
            )
        elif each.small:
            notices.append(
                f"Groups with fewer than {least} are tested, but stay out of the observed gap and "
                f"ratio: {sized({name: sizes[name] for name in each.small})}."
            )
    for groups in gaps.groups.compared(separately=True):
        if unknown := [name for name in groups.names if name in groups.unknown]:
            notices.append(
                f"In {groups.attribute!r}, these are taken as no answer, and so are tested but are "
                f"never the reference: {listing(unknown)}."
            )
    return notices


def _wanted(decisions: Decisions, options: AuditOptions) -> str:
    model = decisions.models[0]
    other = option("favourable", model.words[0] or "VALUE")
    advice = f"; if it is not, use {other}" if options.favourable is None else ""
    wanted = model.outcomes[decisions.favourable]
    return f"The outcome that people want is taken to be {wanted}{advice}."
