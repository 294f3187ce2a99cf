"""The docstrings' examples run in a folder that holds the manual's table and a model of it."""

import pytest

import support
from fairens.fairness.goal import Goal
from fairens.tables.options import TableSource
lazy from fairens.training.fit import fit_table


@pytest.fixture(scope="session")
def examples_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    support.loans().to_csv(folder / "loans.csv", index=False)
    source = TableSource(folder / "loans.csv", label="decision", positive="approved", group="sex")
    fit_table(source, "parity", {"estimator": "logistic"}, Goal(), folder / "loans.fairens")
    return folder


@pytest.fixture(autouse=True)
def _in_examples_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("examples_folder"))
