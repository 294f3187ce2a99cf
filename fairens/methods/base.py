"""What every fairens estimator shares: the checks, the labels' names and the public methods."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pydantic import InstanceOf
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, get_tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fairens.errors import FairnessWarning, listing
from fairens.fairness.groups import Floats, Groups, Mask, check_in_step
from fairens.neighbors.search import NeighborSearch
from fairens.parameters import check_argument

Learner = InstanceOf[BaseEstimator]

MAX_GROUPS = 200


class FairClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier that learns from groups and predicts without them.

    A subclass writes `_fit` and `_margin`, on clean arrays with True as the positive label.
    """

    __metadata_request__fit: ClassVar = {"sensitive_features": True, "search": UNUSED}

    native = True
    shared_parameter: ClassVar[str | None] = None
    _takes_any_columns = False  # True where another learner says what the columns may hold
    pos_label: Any

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sensitive_features: Any = None,
        *,
        search: NeighborSearch | None = None,
    ) -> Self:
        """Learn from features, labels and each row's group.

        Parameters
        ----------
        X : array-like of shape (rows, features)
        y : array-like of shape (rows,)
            Any two labels.
        sensitive_features : array-like of shape (rows,) or (rows, attributes)
            Each row's group: one column, or several to cross.
        search : NeighborSearch, optional
            A search over the same `X`, which lets several models share their neighbours.

        Returns
        -------
        self

        Examples
        --------
        >>> from fairens import PrejudiceRemoverClassifier
        >>> X, y, sex = [[0], [1], [2], [3]], [0, 0, 1, 1], ["f", "m", "m", "f"]
        >>> PrejudiceRemoverClassifier().fit(X, y, sensitive_features=sex).predict([[3]])
        array([1])
        """
        self._check_parameters()
        check_in_step(X=X, y=y, sensitive_features=sensitive_features)
        features = self._check_features(X, reset=True)
        labels = self._check_labels(y)
        groups = self._check_groups(sensitive_features, len(labels))
        self._check_search(search, features)
        self._fit(features, labels, groups, search)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's label. It needs no group and involves no chance.

        Parameters
        ----------
        X : array-like of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> from fairens import CaseBasedClassifier
        >>> CaseBasedClassifier(1).fit([[0], [1]], ["no", "yes"]).predict([[0.8]]).tolist()
        ['yes']
        """
        margin = self.margin(X)
        return self._name(margin > 0) if margin.ndim == 1 else self.classes_[margin.argmax(axis=1)]

    def margin(self, X: ArrayLike) -> Floats:
        """A score, roughly from −1 to 1, that is above zero where `pos_label` is predicted.

        Parameters
        ----------
        X : array-like of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows,) or (rows, classes)
            With more than two classes, each has a score and the highest is predicted.

        Examples
        --------
        >>> from fairens import CaseBasedClassifier
        >>> CaseBasedClassifier(1, pos_label=0).fit([[0], [1]], [0, 1]).margin([[0.8]])
        array([-1.])
        """
        check_is_fitted(self)
        return self._margin(self._check_features(X, reset=False))

    def decision_function(self, X: ArrayLike) -> Floats:
        """The margin in scikit-learn's direction: above zero for `classes_[1]`.

        Parameters
        ----------
        X : array-like of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows,) or (rows, classes)

        Examples
        --------
        >>> from fairens import CaseBasedClassifier
        >>> CaseBasedClassifier(1, pos_label=0).fit([[0], [1]], [0, 1]).decision_function([[0.8]])
        array([1.])
        """
        return self.margin(X) * (1 if self.positive_index_ else -1)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The margin on a scale from 0 to 1. A corrected score is not a calibrated probability.

        Parameters
        ----------
        X : array-like of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`.

        Examples
        --------
        >>> from fairens import CaseBasedClassifier
        >>> CaseBasedClassifier(1).fit([[0], [1]], [0, 1]).predict_proba([[0.8]])
        array([[0., 1.]])
        """
        scores = self.decision_function(X)
        if scores.ndim == 2:
            return softmax(scores * scores.shape[1], axis=1)
        second = (1 + scores.clip(-1, 1)) / 2
        return np.column_stack([1 - second, second])

    @property
    def needs_groups(self) -> bool:
        return True

    @property
    def shared_neighbors(self) -> int:
        """How many neighbours this model would ask of a shared search."""
        return 0

    def _fit(self, X: Any, y: Mask, groups: Groups, search: NeighborSearch | None) -> None:
        raise NotImplementedError

    def _margin(self, X: Any) -> Floats:
        raise NotImplementedError

    def _name(self, positive: Mask) -> NDArray[Any]:
        return self.classes_[np.where(positive, self.positive_index_, 1 - self.positive_index_)]

    def _check_parameters(self) -> None:
        for name, value in self.get_params(deep=False).items():
            check_argument(type(self), name, value)

    def _check_features(self, X: Any, reset: bool) -> Any:
        if not self._takes_any_columns:
            return validate_data(self, X, reset=reset, dtype=np.float64, order="C")
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if isinstance(X, list | tuple | pd.Series | np.ndarray) and _is_text(X):
            return np.asarray(X, dtype=object)
        loose = {"dtype": None, "accept_sparse": "csr", "ensure_all_finite": False}
        return validate_data(self, X, reset=reset, **loose)

    def _check_weights(self, sample_weight: Any) -> Floats | None:
        if sample_weight is None:
            return None
        weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="weights")
        if weights.ndim != 1 or weights.min() < 0 or not weights.any():
            raise ValueError("sample_weight must be one column, none negative and not all zero")
        return weights

    def _check_search(self, search: NeighborSearch | None, features: Any) -> None:
        if search is not None and not np.array_equal(search.cases, features):
            raise ValueError("search must be over the same rows as X")

    def _check_labels(self, y: Any) -> Mask:
        return self._check_classes(y) == self.classes_[self.positive_index_]

    def _check_classes(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        if np.any(pd.isna(y)):
            raise ValueError("y contains NaN or blank labels; leave those rows out")
        if y.dtype.kind not in "biu":  # whole numbers are always classes, and the check is slow
            check_classification_targets(y)
        self.classes_ = np.sort(pd.unique(y)).astype(y.dtype)
        several = get_tags(self).classifier_tags.multi_class
        if several and len(self.classes_) == 1:
            raise ValueError(f"y has one class: {listing(self.classes_)}")
        if not several and len(self.classes_) != 2:
            held = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise ValueError(
                f"Only binary classification is supported. y has {held}: {listing(self.classes_)}"
            )
        positive = self.classes_[-1] if self.pos_label is None else self.pos_label
        if positive not in self.classes_.tolist():
            raise ValueError(f"pos_label {positive!r} is not among {listing(self.classes_)}")
        self.positive_index_ = self.classes_.tolist().index(positive)
        return y

    def _check_groups(self, sensitive_features: Any, rows: int) -> Groups:
        if not self.needs_groups:
            return Groups(np.zeros(rows, np.intp), ("all",))
        if sensitive_features is None:
            raise ValueError(
                f"{type(self).__name__} needs each row's group: fit(X, y, sensitive_features=s). "
                "In a Pipeline or a search, first call "
                "sklearn.set_config(enable_metadata_routing=True)"
            )
        groups = Groups.of(sensitive_features).by_first_row()
        if not 2 <= groups.count <= MAX_GROUPS:
            raise ValueError(
                f"sensitive_features must hold 2 to {MAX_GROUPS} groups, not {groups.count}"
            )
        return groups

    def _warn_if_constant(self, decisions: Mask) -> None:
        if decisions.all() or not decisions.any():
            warn("the model is constant: it gives every training row the same prediction")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _is_text(X: Any) -> bool:
    """Whether each row is one document, as a text pipeline takes them."""
    return getattr(X, "ndim", 1) == 1 and isinstance(next(iter(X), None), str)


def warn(message: str) -> None:
    warnings.warn(message, FairnessWarning, stacklevel=2)
