"""Which method `compare` recommends, why not each of the others, and the report that says so."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from fairens.document.blocks import Block, Command, Document, Heading, Paragraph, Picture, section
from fairens.document.wording import bound_words
from fairens.errors import counted
from fairens.experiment.method_spec import MethodSpec
from fairens.experiment.report.summary import data_account
from fairens.experiment.results import Results
from fairens.fairness.goal import Goal, Objective
from fairens.fairness.policies import confirmed, unrefuted
from fairens.fairness.statistics import LEVEL
from fairens.spelling import option
from fairens.training import report as words
from fairens.training.assessment import Assessment


@dataclass(frozen=True, eq=False)
class Candidate:
    """A method that could be recommended.

    Attributes
    ----------
    assessment : Assessment
    label : str
        Shared by the rows that differ only in their bound.
    spec : MethodSpec
        How to fit it again.
    fitted_to_bound : bool
        Whether it was given the goal's bounds, or tighter ones.
    failed_splits : int
    """

    assessment: Assessment
    label: str
    spec: MethodSpec
    fitted_to_bound: bool
    failed_splits: int = 0

    @property
    def unmet_splits(self) -> int:
        return sum(record["bound_met"] is False for record in self.assessment.records)


def objections(candidates: Sequence[Candidate]) -> dict[Candidate, str]:
    """What rules each candidate out, or "" where it qualifies."""
    reasons = {candidate: _objection(candidate) for candidate in candidates}
    # The best of several methods beats the baseline by luck more often than one method does.
    contenders = len({candidate.label for candidate in candidates if not reasons[candidate]})
    for candidate in candidates:
        if not reasons[candidate] and candidate.assessment.p_no_gain * contenders >= LEVEL:
            reasons[candidate] = f"not clearly better than {_baseline(candidate.assessment)}"
    return reasons


def recommend(candidates: Sequence[Candidate]) -> Candidate | None:
    """The candidate that qualifies with the best objective; the first on a tie.

    Accuracy would reward giving up a prudent cut-off, so there the loosest bound wins.
    """
    qualified = (
        candidate for candidate, objection in objections(candidates).items() if not objection
    )
    return max(qualified, key=_merit, default=None)


def _baseline(assessment: Assessment) -> str:
    return "drawing lots" if assessment.skill_measure.name == "precision" else "the constant"


def _merit(candidate: Candidate) -> float:
    if candidate.assessment.follows_cutoff:
        return candidate.spec.params.get("max_gap", 1.0)
    return candidate.assessment.gain


def _objection(candidate: Candidate) -> str:
    assessment = candidate.assessment
    splits = len(assessment.records)
    if candidate.failed_splits:
        return f"failed in {candidate.failed_splits} of {splits + candidate.failed_splits} splits"
    if candidate.spec.params.get("selection_rate") != assessment.goal.selection_rate:
        return "does not keep to the fixed number of places"
    if assessment.constant_splits:
        return f"constant in {assessment.constant_splits} of {splits} splits"
    if not all(map(unrefuted, assessment.judgements)):
        return "exceeds the bound"
    if not candidate.fitted_to_bound:
        shown = all(map(confirmed, assessment.judgements))
        return "" if shown else "not shown to be within the bound"
    if 2 * candidate.unmet_splits > splits:
        return f"bound not met in {candidate.unmet_splits} of {splits} splits"
    return ""


RULES = (
    "All figures are means over the splits, on test rows. A gap is the difference between two "
    "groups' mean rates. The one shown is the surest: its interval has the highest lower end. "
    "Small and unknown groups are quoted only for a gap that is more than chance.",
    "Every pair of groups, small ones included, has a 95% interval, adjusted for the number of "
    "pairs and for the overlap between splits. The verdict is the worst pair's: 'within' where its "
    "interval lies inside the bound, 'exceeds' where it lies outside, and else 'undecided'.",
    "The order says how often an approved row is a stronger case than a declined one of its group, "
    "in the group where that is least so. It is 1 for plain cut-offs, and 0.5 for a lottery.",
    "A method that was fitted to the bound qualifies unless it exceeds the bound, or reports it as "
    "not met in most splits. Any other method must be within it. Each must also do better than a "
    "rule that reads nothing, by more than chance.",
)
BEST = {
    "accuracy": "the most accurate",
    "cost": "the least costly",
    "precision": "the most precise",
    "cutoff": "the least changed from today",
}


def comparison_report(
    results: Results,
    pictures: Sequence[Picture],
    goal: Goal,
    plain: Collection[str],
    command: Callable[[MethodSpec], str],
) -> Document:
    """`plain` holds the labels of the rows with nothing done for fairness."""
    plan, candidates = results.plan, list(_candidates(results, goal, plain))
    title = f"{plan.name}: {len(plan.dataset.labels):,} rows, {counted(plan.splits, 'split')}"
    details = [
        *section("How the methods were judged", RULES),
        *section("Failed trials", results.failures),
        *data_account(plan.dataset, plan.columns),
    ]
    if not candidates:
        return Document(title, [Paragraph("No method could be fitted.")], [], [], details)

    choice, reasons = recommend(candidates), objections(candidates)
    notes = {
        candidate.assessment: "; ".join(
            _notes(candidate, "recommended" if candidate is choice else reasons[candidate])
        )
        for candidate in candidates
    }
    body: list[Block] = [Heading("Results"), words.methods_table(list(notes), notes)]
    baselines = [candidate.assessment for candidate in candidates if candidate.label in plain]
    if choice:
        before = baselines[0] if baselines else choice.assessment
        finding: list[Block] = list(map(Paragraph, _recommended(choice, before)))
        finding += [Paragraph("To fit it:"), Command(command(choice.spec))]
        body += words.groups_tables(before, choice.assessment)
    else:
        finding = list(map(Paragraph, _none_qualifies(candidates, reasons)))
    figure = words.comparison_figure(list(notes), choice.assessment if choice else None)
    return Document(title, finding, [figure], body, details)


def _candidates(results: Results, goal: Goal, plain: Collection[str]) -> Iterator[Candidate]:
    plan = results.plan
    for row in results.methods:
        records = list(results.records[row].values())
        assessment = Assessment(row.name, records, plan.dataset, goal, plan.splitting.test)
        fitted = row.label not in plain and records[0]["bound_met"] is not None
        yield Candidate(assessment, row.label, row.spec, fitted, plan.splits - len(records))


def _notes(candidate: Candidate, standing: str) -> Iterator[str]:
    yield standing or "qualifies"
    if (order := candidate.assessment.order) < 1:
        yield f"order {order:.2f}"
    if candidate.assessment.records[0]["ignores_weights"]:
        yield "trained without the weights"


def _recommended(choice: Candidate, before: Assessment) -> Iterator[str]:
    ours = choice.assessment
    best = BEST["cutoff" if ours.follows_cutoff else Objective(ours.goal).name]
    yield f"Recommended: {ours.name}. It {words.performance(ours)}."
    yield (
        f"Of the methods that qualify it is {best}, and it does better "
        f"than {words.baseline_words(ours)}. These same figures chose it, so they may flatter it."
    )
    yield from words.verdict_sentences(ours)
    yield from words.wider_gaps(ours)
    yield from words.order_sentence(ours.order)
    if ours is not before:
        yield f"With nothing done for fairness, {before.name} {words.performance(before)}."
    yield from words.side_effects(before, ours)
    yield from words.too_good(before)
    yield from words.assumption(ours)


def _none_qualifies(
    candidates: Sequence[Candidate], reasons: dict[Candidate, str]
) -> Iterator[str]:
    first = candidates[0].assessment
    goal, baseline = first.goal, words.baseline_words(first)
    bounds = " and ".join(bound_words(judgement.constraint) for judgement in first.judgements)
    yield f"None qualifies: no method keeps to {bounds} and clearly does better than {baseline}."

    skilled = [candidate for candidate in candidates if candidate.assessment.p_no_gain < LEVEL]
    fitted = [candidate for candidate in skilled if candidate.fitted_to_bound]
    steps = [f"a wider {option('max_gap' if goal.max_gap is not None else 'min_ratio')}"]
    if not skilled:
        yield f"No method beats {_baseline(first)} by more than chance, even with no bound."
        steps = ["more rows or better features"]
        if first.skill_measure.name == "accuracy":
            stated = option("cutoff" if first.dataset.score else "false_negative_cost")
            steps.append(f"{stated}, if the two kinds of error do not cost the same")
    elif fitted:
        nearest = max(fitted, key=lambda candidate: candidate.assessment.gain)
        yield (
            f"The best of those fitted to the bound is {nearest.assessment.name}, which "
            f"{words.performance(nearest.assessment)}. Against it: {reasons[nearest]}."
        )
        if nearest.assessment.verdict == "exceeds":
            yield from words.verdict_sentences(nearest.assessment)
        shortfalls = filter(None, (record["shortfall"] for record in nearest.assessment.records))
        if shortfall := next(shortfalls, None):
            yield f"One of its fits reported: {shortfall}"
    if skilled and goal.confidence is not None:
        steps.append(f"more rows, or a lower {option('confidence')}")
    if skilled and first.dataset.all_groups.certain and not first.records[0]["uses_group"]:
        steps.append(f"{option('keep_group', True)}, where the law lets a model use the group")
    if goal.selection_rate is None:
        steps.append(f"{option('selection_rate')}, if a fixed share must be selected")
    yield from words.too_good(first)
    yield from words.assumption(first)
    yield f"To try next: {'; or '.join(steps)}."
