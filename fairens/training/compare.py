"""Comparing a set of methods on a user's table, through an ordinary config."""

from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from fairens.datasets.dataset import Dataset
from fairens.datasets.user_table import load_table
from fairens.experiment.config.located_yaml import read_yaml, to_yaml
from fairens.experiment.config.sources import Loaded
from fairens.experiment.job import Job
from fairens.experiment.method_spec import MethodSpec
from fairens.experiment.plan import make_study
from fairens.fairness.goal import DEFAULT_GAP, Bounds, Goal
from fairens.files import refuse_overwriting, table_name
from fairens.spelling import as_flag, quote
from fairens.tables.encoding import Encoder
from fairens.tables.options import TableSource
from fairens.training.recommendation import comparison_report

Entry = dict[str, Any]

# Rows² × columns × splits that an exact search does in about half an hour, if it can prune nothing.
MAX_SEARCH_WORK = 4e13
HEADER = (
    "# Written by `fairens compare`, which replaces it. Copy it, edit it, and `fairens run` it.\n"
)
# These take no bound, cost or selection rate. Each narrows the selection-rate gap its own way.
UNBOUNDED = {
    "situation_boost": "Steered boosting",
    "prejudice_remover": "Prejudice remover",
    "label_flipping": "Label flipping",
    "weighted_adaptation": "Weighted adaptation",
}


def plan_comparison(source: TableSource, goal: Goal, out: Path, splits: int | None) -> Job:
    refuse_overwriting([out], [source.path])
    command = partial(fit_command, source, goal)
    dataset, columns = load_table(source, separately=goal.separately)
    rows, goal = len(dataset.labels), goal.with_default_gap(DEFAULT_GAP)
    if splits is None:  # small tables need more splits for the same precision, and can afford them
        splits = 20 if rows <= 5_000 else 10 if rows <= 20_000 else 5

    plain, fair = _for_score(goal, dataset.cutoff) if dataset.score else _for_features(goal)
    if dataset.monotone:
        plain, fair = _for_monotone(goal)
    if not dataset.all_groups.certain:
        fair, dataset = _for_inferred_groups(fair, dataset)
    fair, dataset = _affordable(fair, dataset, splits)
    table = {"path": str(source.path.resolve()), **source.options()}
    text = HEADER + to_yaml(
        {"dataset": table, "splits": {"count": splits}, "methods": plain + fair}
    )
    name = table_name(source.path)
    study = make_study(read_yaml(text, "compare"), name, None, loaded=Loaded(dataset, columns))
    labels = [entry["label"] for entry in plain]
    return Job(
        study,
        out / "compare",
        report=partial(comparison_report, goal=goal, plain=labels, command=command),
        figure_options={"gap": goal.criterion[0], "sweeps": False},
        extra_files={f"{name}.yaml": text},
    )


def _for_features(goal: Goal) -> tuple[list[Entry], list[Entry]]:
    """The plain models, the first of which the others are shown against, and the fair ones."""
    plain = [
        _plain("Plain boosting", MethodSpec("parity").learner().method, goal),
        _plain("Plain logistic", "logistic", goal),
    ]
    fair = [
        _bounded("Parity", "parity", goal),
        _bounded("Parity logistic", "parity", goal, estimator="logistic"),
        _bounded("Parity k-NN", "parity_knn", goal),
    ]
    if goal.selection_rate is None:
        fair += [{"method": method, "label": label} for method, label in UNBOUNDED.items()]
    return plain, fair


def _for_monotone(goal: Goal) -> tuple[list[Entry], list[Entry]]:
    learner = MethodSpec("retrained").learner().method
    plain = _plain("Plain boosting", learner, goal, method="retrained")
    return [plain], [_bounded("Retrained", "retrained", goal)]


def _for_score(goal: Goal, cutoff: float | None) -> tuple[list[Entry], list[Entry]]:
    plain = [{"method": "score", "label": "Present cut-off"}] if cutoff is not None else []
    if goal.unbounded() or not plain:
        plain.append(_plain("Best single cut-off", "score", goal))
    return plain, [_bounded("Corrected score", "parity", goal, estimator="score")]


def _plain(label: str, learner: str, goal: Goal, method: str = "parity") -> Entry:
    if params := goal.unbounded():
        return {"method": method, "label": label, "params": params | {"estimator": learner}}
    return {"method": learner, "label": label}


def _bounded(label: str, method: str, goal: Goal, **params: Any) -> Entry:
    params |= goal.stated()
    entry: Entry = {"method": method, "label": label, "params": params}
    if goal.max_gap and goal.confidence is None:
        # A bound of zero costs no further fit, and may qualify where the stated one just misses.
        entry["grid"] = {"max_gap": [params.pop("max_gap"), 0]}
    return entry


def _for_inferred_groups(entries: list[Entry], dataset: Dataset) -> tuple[list[Entry], Dataset]:
    """Leave out the methods that cannot take probabilities."""
    unable = [entry for entry in entries if MethodSpec(entry["method"]).needs_known_groups]
    return _without(unable, "they need each row's group.", entries, dataset)


def _affordable(entries: list[Entry], dataset: Dataset, splits: int) -> tuple[list[Entry], Dataset]:
    """Leave out the methods whose exact neighbour search could take hours."""
    rows = len(dataset.labels)
    width = Encoder.fit(dataset.features, onehot=True, standardise=False).width
    slow = [entry for entry in entries if MethodSpec(entry["method"]).traits.shared_neighbors]
    if rows**2 * width * splits <= MAX_SEARCH_WORK:
        return entries, dataset
    why = (
        f"finding exact neighbours among {rows:,} rows could take hours. "
        "Add them to the config to run them anyway."
    )
    return _without(slow, why, entries, dataset)


def _without(
    left_out: list[Entry], why: str, entries: list[Entry], dataset: Dataset
) -> tuple[list[Entry], Dataset]:
    if not left_out:
        return entries, dataset
    notice = f"Left out {', '.join(entry['method'] for entry in left_out)}: {why}"
    kept = [entry for entry in entries if entry not in left_out]
    return kept, replace(dataset, notices=(*dataset.notices, notice))


def fit_command(source: TableSource, goal: Goal, spec: MethodSpec) -> str:
    """The `fairens fit` line that makes a chosen model."""
    aims = {name: value for name, value in spec.params.items() if hasattr(Goal, name)}
    if not aims:  # a method that takes no bound is still judged against the user's
        bounds = {field.name for field in fields(Bounds)}
        aims = {name: value for name, value in goal.stated().items() if name in bounds}
    params = {name: value for name, value in spec.params.items() if name not in aims}
    options = source.options() | {"method": spec.method} | aims
    options |= {"params": params, "out": f"{table_name(source.path)}.fairens"}
    spelled = filter(None, (as_flag(name, value) for name, value in options.items()))
    return " ".join(["fairens fit", quote(str(source.path)), *spelled])
