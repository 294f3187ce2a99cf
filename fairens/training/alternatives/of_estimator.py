"""The search in Python, on a user's own estimator and data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from fairens.datasets.dataset import Dataset
from fairens.document.blocks import Document
from fairens.document.page import to_html
from fairens.errors import InputError, listing
from fairens.experiment.method_spec import MethodSpec, UserMethod
from fairens.experiment.run.runner import open_workers
from fairens.experiment.run.store import Store
from fairens.fairness.copies import find_units
from fairens.fairness.goal import Goal
from fairens.fairness.groups import Floats, Groups, check_in_step
from fairens.fairness.inferred import InferredGroups
from fairens.methods.baselines import seeded
from fairens.methods.monotone import narrowed
from fairens.methods.parity import learners
from fairens.methods.parity.inputs import check_inferred, inferred_groups
from fairens.methods.parity.retrained import RetrainedClassifier
from fairens.training.alternatives.filing import (
    candidates_table,
    finding,
    search_report,
    write_search,
)
from fairens.training.alternatives.search_options import SearchTerms
from fairens.training.alternatives.searcher import Alternative, Search, Searcher


def alternatives(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sensitive_features: Any = None,
    group_probability: Any = None,
    cutoff: float | None = None,
    selection_rate: float | None = None,
    pos_label: Any = None,
    favourable: Any = None,
    max_loss: float = SearchTerms.max_loss,
    grid: Mapping[str, Sequence[Any]] | None = None,
    sample_weight: Any = None,
    ids: Any = None,
    min_group: int = 30,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
) -> Alternatives:
    """Search for a model of your own kind that serves as well, with less disparity.

    Parameters
    ----------
    estimator : classifier
        Today's learner, with its settings. Copies of it are trained; it is left as it is.
    X : DataFrame or array-like of shape (rows, features)
    y : array-like of shape (rows,)
        Any two labels.
    sensitive_features : array-like of shape (rows,) or (rows, attributes)
        Each row's group. Each attribute is judged by itself.
    group_probability : DataFrame, optional
        In place of `sensitive_features`: each row's probability of being in each group.
    cutoff : float, optional
        Today, a row gets `pos_label` from this probability of it. It is one half by default.
    selection_rate : float, optional
        In place of `cutoff`: the share of the rows that get `pos_label` today.
    pos_label : label, optional
        The positive one of the two labels. By default, the greater.
    favourable : label, optional
        The label that stands for approval. By default, `pos_label`.
    max_loss : float, default=0.01
        How much AUC an alternative may give up.
    grid : mapping, optional
        Settings of the estimator to try too, each with a list of values.
    sample_weight, ids : array-like of shape (rows,), optional
        Survey weights, and a value that the rows of one person share.
    min_group : int, default=30
        Groups with fewer rows are not judged. Each attribute must keep two groups.
    out : str or path, optional
        A folder to write `report.html` and `candidates.csv` in.
    jobs : int, optional
        The number of processes; one for each core by default.

    Returns
    -------
    Alternatives

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> table = pd.read_csv("loans.csv")
    >>> X, y = table[["income", "savings"]] / [10_000, 1], table["decision"] == "approved"
    >>> search = alternatives(LogisticRegression(), X, y, sensitive_features=table["sex"], jobs=1)
    >>> search.candidates["candidate"][0]
    "Today's model"
    """
    terms = SearchTerms(cutoff, selection_rate, max_loss)
    given = {"sensitive_features": sensitive_features, "group_probability": group_probability}
    check_in_step(X=X, y=y, **given, sample_weight=sample_weight, ids=ids)
    if not hasattr(estimator, "predict_proba") or issparse(X):
        raise InputError("a search needs an estimator with predict_proba, and X that is not sparse")
    features, y = pd.DataFrame(X).reset_index(drop=True), np.asarray(y)
    classes = _classes(y, pos_label, favourable)
    wanted = classes[1] if favourable is None else favourable
    form = _Form(features.dtypes, isinstance(X, pd.DataFrame), classes, wanted)

    groups, labels = _groups(sensitive_features, group_probability, features), y == classes[1]
    people = find_units(features, 2 * groups.codes + labels, ids).people
    dataset = Dataset(
        features,
        pd.Series(labels),
        groups if isinstance(groups, InferredGroups) else _as_frame(groups),
        (str(classes[0]), str(classes[1])),
        bool(wanted == classes[1]),
        min_group if groups.certain else 0,
        notices=tuple(_small_groups(groups, min_group)) if groups.certain else (),
        weights=None if sample_weight is None else pd.Series(np.asarray(sample_weight, float)),
        ids=None if people is None else pd.Series(people),
    )
    settings = {name: list(values) for name, values in (grid or {}).items()}
    seeded(estimator, 0).set_params(**{name: values[0] for name, values in settings.items()})

    def specify(alternative: Alternative) -> MethodSpec:
        kept = features.columns.drop(list(alternative.dropped))
        learner = narrowed(estimator, features.columns, kept).set_params(**alternative.settings)
        method = UserMethod(partial(_AsGiven, seeded(learner, 0), form, alternative.goal))
        return MethodSpec(alternative.name, user_methods={alternative.name: method})

    with open_workers(jobs) as workers:
        search = Searcher(specify, workers, Store(None)).search(dataset, terms, settings)
    learner = " ".join(repr(estimator).split())
    found = Alternatives(
        search, search_report(search, type(estimator).__name__, [("Learner", learner)])
    )
    if out is not None:
        write_search(search, found._document, Path(out))
    return found


class Alternatives:
    """What `fairens.alternatives` found.

    Parameters
    ----------
    search, document
        The search and its report. `fairens.alternatives` gives these.

    Attributes
    ----------
    finding : str
        The conclusion, in a few sentences.
    candidates : DataFrame
        A row for each, with its `standing`, `auc`, `bad_rate`, `lowest_ratio` and each group's
        ratio. Every figure has its `_change` from today's model, with a 95% interval.
    best : classifier or None
        The alternative that was confirmed, as a fitted model of your estimator's class.
    columns : list or None
        The columns of `X` that it reads: their names, or their places in an array.
    cutoff : float or None
        It gives `pos_label` where its probability of that is above this.

    Examples
    --------
    >>> import fairens
    >>> from sklearn.linear_model import LogisticRegression
    >>> data = fairens.load_dataset("crime")
    >>> options = {"sensitive_features": data.groups, "max_loss": 0, "jobs": 1}
    >>> alternatives(LogisticRegression(), data.features, data.labels, **options).best is None
    True
    """

    def __init__(self, search: Search, document: Document) -> None:
        self._document, winner = document, search.winner
        self.finding, self.candidates = " ".join(finding(search)), candidates_table(search)
        self.best = winner and winner.fitted.estimator.model
        self.columns = winner and winner.fitter.dataset.features.columns.tolist()
        self.cutoff = winner and winner.performance.cutoffs[0]

    def to_html(self) -> str:
        """The report as one web page, with lines for sign-off.

        Returns
        -------
        str
        """
        return to_html(self._document)

    def __repr__(self) -> str:
        return self.finding

    def _repr_html_(self) -> str:
        return to_html(self._document, embedded=True)


@dataclass(frozen=True, eq=False)
class _Form:
    """The user's own types and labels, which the runner does not keep."""

    dtypes: pd.Series
    framed: bool
    classes: np.ndarray  # the positive one second
    favourable: Any

    def features(self, X: pd.DataFrame) -> Any:
        X = X.astype(self.dtypes[X.columns].to_dict())
        return X if self.framed else X.to_numpy()


@dataclass(eq=False)
class _AsGiven:
    """Trains a user's learner, as the runner would any method, on the data as it was given."""

    learner: Any
    form: _Form
    goal: Mapping[str, Any]
    model: Any = None

    native = True
    feature_encoding = "frame"

    def fit(
        self, X: Any, y: Any, sensitive_features: Any, sample_weight: Any = None, ids: Any = None
    ) -> Self:
        X, y = self.form.features(X), self.form.classes[y]
        if self.goal:
            roles = {"pos_label": self.form.classes[1], "favourable": self.form.favourable}
            retrained = RetrainedClassifier(self.learner, **self.goal, **roles)
            self.model = retrained.fit(X, y, sensitive_features, sample_weight, ids).estimator_
        else:
            train = learners.trainer(self.learner, X, y, sample_weight, 0)
            self.model = train(np.arange(len(y)), np.arange(0))
        return self

    def predict_proba(self, X: Any) -> Floats:
        order = pd.Index(self.model.classes_).get_indexer(self.form.classes)
        return self.model.predict_proba(self.form.features(X))[:, order]

    def predict(self, X: Any) -> Any:
        return self.predict_proba(X).argmax(axis=1)


def _classes(y: np.ndarray, pos_label: Any, favourable: Any) -> np.ndarray:
    if pd.isna(y).any() or len(classes := np.unique(y)) != 2:
        raise InputError(f"y must hold two labels and no blank, not {listing(pd.unique(y))}")
    for name, label in {"pos_label": pos_label, "favourable": favourable}.items():
        if label is not None and label not in classes.tolist():
            raise InputError(f"{name} {label!r} is not among {listing(classes)}")
    return classes[::-1] if pos_label == classes[0] else classes


def _groups(sensitive_features: Any, probabilities: Any, features: pd.DataFrame) -> Groups:
    if (sensitive_features is None) == (probabilities is None):
        raise InputError("say whom to compare, with either sensitive_features or group_probability")
    groups = (
        inferred_groups(probabilities)
        if sensitive_features is None
        else Groups.of(sensitive_features, allow_blank=True)
    )
    check_inferred(groups, features, Goal())
    if groups.count < 2:
        raise InputError(f"a search needs two groups or more, not only {listing(groups.names)}")
    return replace(groups, screened=True) if isinstance(groups, InferredGroups) else groups


def _small_groups(groups: Groups, min_group: int) -> Iterator[str]:
    """A notice for each attribute with groups that are not judged. Two must be left."""
    if not isinstance(min_group, Integral) or min_group < 0:
        raise InputError(f"min_group takes a number of rows, not {min_group!r}")
    for own in groups.compared(separately=True):
        judged = own.known & (own.sizes >= min_group)
        if judged.sum() < 2:
            raise InputError(
                f"a search needs two known groups of {min_group:,} rows or more, and "
                f"{own.attribute!r} has {judged.sum()}; lower min_group, or merge small groups"
            )
        if names := [name for name, kept in zip(own.names, judged, strict=True) if not kept]:
            yield (
                f"By {own.attribute}, these groups are not judged, as they stand for no answer or "
                f"have fewer than {min_group:,} rows: {listing(names, len(names))}."
            )


def _as_frame(groups: Groups) -> pd.DataFrame:
    return pd.DataFrame(
        {
            own.attribute: pd.Categorical.from_codes(own.codes, pd.Index(own.names))
            for own in groups.compared(separately=True)
        }
    )
