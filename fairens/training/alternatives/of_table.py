"""The search on a user's table, with a learner that is named. It saves the winner."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairens.datasets.user_table import load_table
from fairens.errors import InputError
from fairens.experiment.method_spec import LEARNER, MethodSpec, combinations
from fairens.experiment.run.runner import Progress
from fairens.experiment.run.store import Store
from fairens.experiment.run.workers import Workers
from fairens.fairness.confusion import counts_by_attribute
from fairens.files import checksum, refuse_overwriting, table_name
from fairens.predictors.corrected import OddsCorrection
from fairens.predictors.export import check_savable
from fairens.serving.model import Model
from fairens.serving.model_file import save
from fairens.spelling import option
from fairens.tables.column import Column
from fairens.training.alternatives.filing import FILES, search_report, write_search
from fairens.training.alternatives.search_options import SearchSource, SearchTerms
from fairens.training.alternatives.searcher import Alternative, Searcher, Trained
from fairens.training.fit import FitResult, describe_training, saved_form

WINNER = "alternative.fairens"


def search_table(
    source: SearchSource,
    terms: SearchTerms,
    learner: MethodSpec,
    grid: Mapping[str, list[Any]],
    out: Path,
    workers: Workers,
    progress: Progress | None = None,
) -> FitResult:
    """Write the page, the candidates and any winner in `out/alternatives/<table's name>/`."""
    folder = out / "alternatives" / table_name(source.path)
    refuse_overwriting([out, *(folder / name for name in (*FILES, WINNER))], [source.path])
    _check_learner(learner, grid, source)
    dataset, columns = load_table(source, separately=True)

    def specify(alternative: Alternative) -> MethodSpec:
        params = {**learner.params, **alternative.settings}
        if not alternative.goal:
            return replace(learner, params=params)
        entry = {"method": learner.method, "params": params}
        return MethodSpec("retrained", {LEARNER: entry, **alternative.goal})

    search = Searcher(specify, workers, Store(out), progress).search(dataset, terms, grid)
    settings = "".join(f", {name}={value}" for name, value in learner.params.items())
    settings += "".join(f", monotone {name}={sign}" for name, sign in source.monotone.items())
    facts = [
        ("Table", source.path.name),
        ("Its SHA-256", checksum(source.path)),
        ("Learner", learner.method + settings),
    ]
    document = search_report(search, source.path.name, facts)
    notices = [*dataset.notices, f"Wrote {write_search(search, document, folder)}"]
    if search.winner:
        save(_served(search.winner, source, columns), folder / WINNER)
        notices.append(f"Saved the alternative as {folder / WINNER}")
    elif (folder / WINNER).exists():
        notices.append(f"{folder / WINNER} is from an earlier search. This one saved no model.")
    return FitResult(document, notices, passed=True)


def _check_learner(
    learner: MethodSpec, grid: Mapping[str, list[Any]], source: SearchSource
) -> None:
    try:
        for settings in combinations(grid):
            estimator = replace(learner, params={**learner.params, **settings}).build()
            check_savable(estimator, learner.method)
    except ValueError as error:
        raise InputError(str(error)) from None
    if getattr(estimator, "needs_groups", False) or learner.traits.yardstick:
        raise InputError(
            f"today's model is a plain learner, such as {option('method', 'gradient_boosting')} or "
            f"logistic, and {learner.method} is not"
        )
    if source.monotone:
        learner.check_for_monotone()


def _served(winner: Trained, source: SearchSource, columns: tuple[Column, ...]) -> Model:
    """The very model that was confirmed, with its cut-off."""
    tested, dataset = winner.performance, winner.fitter.dataset
    rows, decided = tested.dataset, tested.approved == dataset.favourable
    counts = counts_by_attribute(rows.positive, decided, rows.all_groups, tested.sample.weights)
    description = describe_training(source, winner.fitted.spec, dataset, counts)
    description = replace(description, training_rows=len(winner.fitter.split.train))
    kept = [column for column in columns if column.name in dataset.features]
    model = saved_form(winner.fitted, winner.fitter, kept, description)
    return replace(model, predictor=OddsCorrection.at_threshold(model.predictor, tested.cutoffs[0]))
