"""Comparing a set of methods on a user's table, through an ordinary config."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fairens.datasets.encoding import Encoder
from fairens.datasets.user_table import TableSource, load_table
from fairens.experiment.located_yaml import read_yaml, to_yaml
from fairens.experiment.plan import make_plan
from fairens.fairness.goal import Goal
from fairens.outputs import refuse_overwriting, table_name
from fairens.reporting.comparison_report import comparison_report
from fairens.workflows.fit_command import fit_command
from fairens.workflows.run import Job

NEIGHBOR_METHODS = ("situation_boost", "label_flipping", "weighted_adaptation", "parity_knn")
# Rows² × columns × splits that an exact search does in about half an hour, if it can prune nothing.
MAX_SEARCH_WORK = 4e13
HEADER = (
    "# Written by `fairens compare`, which replaces it. Copy it, edit it, and `fairens run` it.\n"
)


def plan_comparison(source: TableSource, goal: Goal, out: Path, splits: int | None = None) -> Job:
    refuse_overwriting([out], [source.path])
    dataset, columns = load_table(source)
    rows = len(dataset.labels)
    if splits is None:  # small tables need more splits for the same precision, and can afford them
        splits = 20 if rows <= 5_000 else 10 if rows <= 20_000 else 5

    methods = _methods(goal)
    width = Encoder.fit(dataset.features, onehot=True, standardise=False).width
    if rows**2 * width * splits > MAX_SEARCH_WORK:
        methods = [entry for entry in methods if entry["method"] not in NEIGHBOR_METHODS]
        notice = (
            f"Left out {', '.join(NEIGHBOR_METHODS)}: finding exact neighbours among {rows:,} "
            "rows could take hours. Add them to the config to run them anyway."
        )
        dataset = replace(dataset, notices=(*dataset.notices, notice))

    table = {"path": str(source.path.resolve()), **source.options()}
    text = HEADER + to_yaml({"dataset": table, "splits": {"count": splits}, "methods": methods})
    name = table_name(source.path)
    plan = make_plan(read_yaml(text, "compare"), name, None, loaded=(dataset, columns))
    return Job(
        plan,
        out / "compare",
        report=partial(comparison_report, goal=goal, command=partial(fit_command, source, goal)),
        figure_options={"gap": goal.criterion, "sweeps": False},
        extra_files={f"{name}.yaml": text},
    )


def _methods(goal: Goal) -> list[dict[str, Any]]:
    def parity(method: str, label: str, **params: Any) -> dict[str, Any]:
        bounds = list(dict.fromkeys([goal.max_gap, 0]))  # the second costs no further fit
        params |= {name: value for name, value in goal.stated().items() if name != "max_gap"}
        return {"method": method, "label": label, "params": params, "grid": {"max_gap": bounds}}

    return [
        {"method": "gradient_boosting", "label": "Plain boosting"},
        {"method": "logistic", "label": "Plain logistic"},
        parity("parity", "Parity"),
        parity("parity", "Parity logistic", estimator="logistic"),
        parity("parity_knn", "Parity k-NN"),
        {"method": "situation_boost", "label": "Steered boosting"},
        {"method": "prejudice_remover", "label": "Prejudice remover"},
        {"method": "label_flipping", "label": "Label flipping"},
        {"method": "weighted_adaptation", "label": "Weighted adaptation"},
    ]
