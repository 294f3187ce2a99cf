"""`fairens.save`: an estimator that was fitted in Python, as a model file."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from fairens.errors import listing
from fairens.fairness.groups import Floats
from fairens.files import MODEL, refuse_other_kind
from fairens.methods.base import FairClassifier
from fairens.methods.parity.learners import threshold_of
from fairens.methods.parity.score import AT_CUTOFF
from fairens.methods.traits import bound_met
from fairens.predictors.base import require
from fairens.predictors.corrected import Correction
from fairens.predictors.ensembles import View
from fairens.predictors.export import (
    check_scores,
    class_order,
    in_single_precision,
    refusing,
    to_predictor,
    unwrapped,
)
from fairens.predictors.export_trees import IS_CATEGORY
from fairens.predictors.transformed import Branches, Transformed
from fairens.serving import model_file
from fairens.serving.description import Description, library_versions
from fairens.serving.model import Model, cases_in
from fairens.serving.new_rows import ModelInput, underscored
from fairens.serving.probes import ROWS, Probes
from fairens.serving.tracing import Usage, mean_row, scales_before_trees, settled, usages_of
from fairens.serving.unusual import extent
from fairens.tables.column import Column
from fairens.tables.encoding import Encoder, Feature
from fairens.tables.values.cells import category_key, cell_text

AT_SINGLE_CUTOFF = 5e-7  # as `AT_CUTOFF`, for probabilities that a library rounds to 32 bits


def save(
    estimator: Any,
    path: str | PathLike[str],
    X: Any = None,
    *,
    cutoff: float | None = None,
    pos_label: Any = None,
    outcomes: tuple[str, str] | None = None,
) -> Model:
    """Write a fitted estimator as a model file, which scores without the library that fitted it.

    The saved form is first checked against the estimator, on rows made from its own thresholds
    and categories.

    Parameters
    ----------
    estimator : classifier
        One of fairens's, or XGBoost, LightGBM, a forest, histogram boosting or logistic regression.
        It may be in a `Pipeline` of scalers, imputers and encoders. It has two labels.
    path : str or path
        The model file.
    X : DataFrame or array-like of shape (rows, features), optional
        Rows like those it was fitted on. They join the check, and give the averages from which a
        linear model's reasons count, and the ranges outside which a new row gets a notice.
    cutoff : float, optional
        The least probability of `pos_label` that is a yes. By default the estimator's own.
    pos_label : label, optional
        The label that is a yes, and that a high score stands for. By default, the greater.
    outcomes : (str, str), optional
        The words for no and for yes, in place of the labels. XGBoost knows only 0 and 1.

    Returns
    -------
    Model
        What `fairens.load` gives for the file.

    Raises
    ------
    InputError
        Naming whatever cannot be saved exactly. Nothing is written then.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> table = pd.read_csv("loans.csv")
    >>> forest = RandomForestClassifier(10).fit(table[["income", "savings"]], table["decision"])
    >>> save(forest, "forest.fairens", cutoff=0.6, pos_label="approved")
    <Model: RandomForestClassifier on ['income', 'savings']>
    """
    refuse_other_kind(Path(path), MODEL)
    with refusing(estimator):
        model = _model(estimator, _examples(X))
        model = _deciding(model, estimator, cutoff, pos_label)
        if outcomes is not None:
            words = () if isinstance(outcomes, str) else tuple(outcomes)
            require(len(set(words)) == len(words) == 2, "outcomes are two different words")
            model = replace(model, outcomes=(words[0], words[1]))
    model_file.save(model, Path(path))
    return model


def _examples(X: Any) -> Any:
    if issparse(X):
        raise ValueError("a model file reads dense rows, so X cannot be sparse")
    X = X if X is None or hasattr(X, "columns") else np.asarray(X)
    require(X is None or (len(X.shape) == 2 and len(X)), "X is a table with some rows")
    return X


def _model(estimator: Any, X: Any) -> Model:
    """The estimator's probabilities as a model, once that has passed the checks."""
    if not hasattr(type(estimator), "__sklearn_tags__"):
        raise ValueError("it is not a scikit-learn estimator, as XGBClassifier is")
    check_is_fitted(estimator, msg="it is not fitted")
    with IS_CATEGORY.set([str(dtype) == "category" for dtype in getattr(X, "dtypes", ())]):
        predictor = to_predictor(estimator)
    if (count := len(estimator.classes_)) != 2:
        raise ValueError(f"a model file decides between two labels, and it has {count}")
    if X is None and scales_before_trees(predictor):
        raise ValueError(
            "trees behind a scaler depend on the columns' precision, so give rows like those it "
            "was fitted on as X"
        )
    labels, names = _column_names(estimator, X)
    usages = usages_of(predictor, len(labels))
    probes = Probes(estimator, labels, usages)
    probes.scores(probes.rows(2))  # so that a failure below is owed to the blank or the category
    blank, unseen = probes.taking_blanks(), probes.taking_unseen()

    # A column that nothing reads is not asked for. Another stands in for it, to no effect.
    read = [at for at, usage in enumerate(usages) if usage.read]
    places = np.searchsorted(read, range(len(labels))).clip(max=len(read) - 1)
    if len(read) < len(labels):
        predictor = Transformed.of([Branches.of([(places, [])])], predictor)
    shown = names or [str(at + 1) for at in range(len(labels))]
    encoder = Encoder([_feature(shown[at], usages[at], at in unseen) for at in read])
    columns = [
        _column(feature, by_position=not names, required=at not in blank)
        for at, feature in zip(read, encoder.features, strict=True)
    ]

    def encoded(rows: Any) -> Floats:
        frame = pd.DataFrame(rows) if isinstance(rows, np.ndarray) else rows
        if isinstance(frame, pd.DataFrame):
            frame = frame.set_axis(shown, axis="columns")
        return ModelInput(columns, encoder).encode(frame)[0]

    examples = None if X is None else encoded(X)
    sample = np.arange(0) if X is None else np.arange(len(X))[:: 1 + len(X) // ROWS]
    rows = None if examples is None else examples[sample]
    predictor = settled(predictor, [usages[at].codes for at in read], rows)
    predictor.check(encoder.width)
    made_up = probes.rows(blank=blank, unseen=unseen)
    check_scores(predictor, encoded(made_up), probes.scores(made_up))
    if examples is not None:
        dtypes = X.dtypes if hasattr(X, "columns") else [X.dtype]
        single = "float32" in (str(dtype).lower() for dtype in dtypes)
        scores = probes.scores(_safe_indexing(X, sample))
        check_scores(predictor, examples[sample], scores, single=single)
        columns = [
            column if feature.categories or feature.levels else replace(column, extent=extent(own))
            for column, feature, own in zip(columns, encoder.features, examples.T, strict=True)
        ]

    no, yes = map(str, class_order(estimator))
    average = np.zeros(encoder.width) if rows is None else mean_row(rows)
    cases = cases_in(predictor)
    lines = np.arange(len(cases.cases) if cases else 0) + 2  # as if under a header
    description = _description(estimator)
    return Model(tuple(columns), encoder, predictor, (no, yes), description, average, lines)


def _column_names(estimator: Any, X: Any) -> tuple[Sequence[Any], list[str]]:
    """The columns' labels as the estimator takes them, and their names if they have any."""
    if not hasattr(estimator, "n_features_in_"):
        estimator = getattr(estimator, "estimator_", estimator)
    require(hasattr(estimator, "n_features_in_"), "it knows how many columns it reads")
    width = estimator.n_features_in_
    known = list(map(str, getattr(estimator, "feature_names_in_", ())))
    given = [name for name in getattr(X, "columns", ()) if isinstance(name, str)]
    if X is not None and X.shape[1] != width:
        raise ValueError(f"it was fitted on {width} columns, and X has {X.shape[1]}")
    if known and given and list(map(underscored, known)) != list(map(underscored, given)):
        raise ValueError(f"the columns of X are not its own: {listing(known)}")
    names = given if len(given) == width else known
    return names if known else range(width), names


def _feature(name: str, usage: Usage, keeps_unseen: bool) -> Feature:
    feature = Feature(name, 0.0, raw=True, keeps_unseen=keeps_unseen)
    if not usage.is_text:
        return replace(feature, levels=sorted(map(float, usage.categories)) or None)
    spellings: dict[str, Any] = {"": "a blank"}
    for category in usage.categories:
        if (key := category_key(cell_text(category))) in spellings:
            raise ValueError(
                f"in column {name!r}, a saved model cannot tell {category!r} from "
                f"{spellings[key]}; rename or merge them, and fit again"
            )
        spellings[key] = repr(category)
    return replace(feature, categories=list(spellings)[1:])


def _column(feature: Feature, **facts: Any) -> Column:
    if feature.categories:
        return Column(feature.name, "category", distinct=len(feature.categories), **facts)
    return Column(feature.name, "number", unit="", **facts)


def _deciding(model: Model, estimator: Any, cutoff: float | None, pos_label: Any) -> Model:
    """The model with `pos_label` as its yes, from the cut-off on."""
    classes, predictor = class_order(estimator), model.predictor
    if pos_label is not None and pos_label not in classes.tolist():
        raise ValueError(f"pos_label {pos_label!r} is not among {listing(classes)}")
    turned = pos_label is not None and pos_label != classes[1]
    threshold = threshold_of(estimator, classes[::-1] if turned else classes)
    if isinstance(unwrapped(estimator), FairClassifier):
        if turned or cutoff is not None or threshold != 0.5:
            raise ValueError("it has its own cut-off and pos_label; set them before fitting")
        return model
    if cutoff is not None and not 0 < cutoff < 1:
        raise ValueError(f"cutoff is a probability between 0 and 1, not {cutoff}")

    if cutoff is not None:
        threshold = cutoff - (AT_SINGLE_CUTOFF if in_single_precision(predictor) else AT_CUTOFF)
        model = replace(
            model, description=replace(model.description, parameters={"cutoff": float(cutoff)})
        )
    if turned:
        predictor = View(predictor, np.arange(model.encoder.width), np.array([1, 0]), 2)
        model = replace(model, outcomes=(model.outcomes[1], model.outcomes[0]))
        if threshold == 0.5:
            threshold -= AT_CUTOFF  # a tie goes to the first label
    if threshold != 0.5:
        predictor = Correction.at_threshold(predictor, float(threshold))
    return replace(model, predictor=predictor)


def _description(estimator: Any) -> Description:
    learner = unwrapped(estimator)
    return Description(
        type(learner).__name__,
        bounds=[str(judgement.constraint) for judgement in getattr(learner, "judgements_", ())],
        bound_met=bound_met(learner),
        versions=library_versions(),
    )
