"""Format 1: a skops archive of the fitted objects, which is read as data and converted.

The attributes named here are those of fairens 0.1.0, whatever the classes have become since.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fairens.fairness.groups import Floats, Mask
from fairens.predictors.base import Predictor, require
from fairens.predictors.cases import CaseMean, CaseVote
from fairens.predictors.corrected import Correction, Lookup, Term
from fairens.predictors.ensembles import Mean, Vote
from fairens.predictors.export import member_predictor, to_predictor
from fairens.predictors.linear import Linear
from fairens.serving.archive import Archive, read_columns
from fairens.serving.description import Description
from fairens.serving.model import Model
from fairens.tables.column import fold
from fairens.tables.encoding import Encoder

RATES = {"sd": "selection-rate", "eo": "true-positive-rate"}


def read_model(archive: Archive, manifest: dict[str, Any]) -> Model:
    stored = _value(archive.json("schema.json"), archive)
    estimator, (columns, encoder) = stored["estimator"], read_columns(manifest)
    groups = _group_columns(estimator, encoder)
    model = Model(
        tuple(replace(column, group=column.name in groups) for column in columns),
        encoder,
        to_predictor(estimator),
        tuple(manifest["outcomes"]),
        _description(estimator, manifest),
        np.zeros(encoder.width),  # the mean of a standardised column; no other was recorded
        stored["case_lines"].astype(np.intp),
    )
    # The file holds made-up rows with the scores that its writer gave them.
    probes = manifest["probes"]
    scores = model.predictor.probabilities(np.array(probes["rows"], float))[:, 1]
    require(np.allclose(scores, probes["scores"], rtol=0, atol=1e-8), "it scores as it once did")
    return model


class _Record:
    """A stored object's attributes, each read when it is asked for. The class is never imported."""

    def __init__(self, attributes: dict[str, Any], archive: Archive) -> None:
        self._attributes, self._archive = attributes, archive

    def __getattr__(self, name: str) -> Any:
        if name not in self._attributes:
            raise AttributeError(name)
        vars(self)[name] = value = _value(self._attributes[name], self._archive)
        return value


def _record_type(module: str, name: str) -> type:
    """A `_Record` under the stored class's name, by which `to_predictor` will know it."""
    ours = module.startswith("fairens.") and name in _OURS
    hooks = {"to_predictor": _OURS[name]} if ours else {}
    return type(name, (_Record,), {"__module__": module, **hooks})


def _value(node: dict[str, Any], archive: Archive) -> Any:
    content: Any = node.get("content")
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(content)
        case "NdArrayNode":
            return archive.array(node["file"])[()]
        case "ListNode" | "TupleNode":
            return [_value(item, archive) for item in content]
        case "DictNode":
            return {name: _value(item, archive) for name, item in content.items()}
        case "ObjectNode":
            return _record_type(node["__module__"], node["__class__"])(content["content"], archive)
    raise ValueError(f"no model holds a {node['__loader__']}")


def _cases(model: Any) -> tuple[Floats, Floats, int, Mask]:
    cases = model.search_.cases
    stretch = np.sqrt(getattr(model, "feature_weights_", np.ones(cases.shape[1])))
    return cases, stretch, int(model.n_neighbors_), model.labels_


def _case_vote(model: Any) -> Predictor:
    return CaseVote(*_cases(model), model.weights_, model.original_labels_)


def _parity_neighbors(model: Any) -> Predictor:
    return CaseMean(*_cases(model), model.case_values_, plain_offset=float(model.offset_))


def _prejudice_remover(model: Any) -> Predictor:
    return Linear(model.coef_[None], np.array([model.intercept_], float))


def _situation_boost(model: Any) -> Predictor:
    voters = slice(*model.voters_[-1])
    return Vote(tuple(map(to_predictor, model.estimators_[voters])), model.alphas_[voters])


def _parity(model: Any) -> Predictor:
    def cross_fitted(folds: Any) -> Predictor:
        shape = folds.width, model.n_features_in_
        return Mean.of([member_predictor(member, *shape) for member in folds.models])

    groups = model.group_model_
    if hasattr(groups, "patterns"):
        membership: Predictor = Lookup(groups.columns.astype(np.intp), groups.patterns)
    else:
        membership = cross_fitted(groups)
    factor = np.array([0.0, 1.0] if model.criterion == "eo" else [1.0, 0.0])
    term = Term(membership, model.multipliers_ / model.shares_, factor)
    offset = float(model.offset_)  # zero, but for a fixed selection rate
    return Correction(cross_fitted(model.label_model_), (term,), offset, plain_offset=offset)


def _description(model: Any, manifest: dict[str, Any]) -> Description:
    """What can be told from the estimator. The training table and hold-out were not recorded."""
    method = _METHODS[type(model).__name__]
    if steps := getattr(model, "interventions", None):
        method = " + ".join(steps)
    bounded = hasattr(model, "max_gap")
    return Description(
        method,
        bounds=[f"{RATES[model.criterion]} gap of at most {model.max_gap:g}"] if bounded else [],
        bound_met=bool(model.bound_met_) if bounded else None,
        versions={name: str(manifest[name]) for name in ("fairens", "scikit-learn")},
    )


def _group_columns(model: Any, encoder: Encoder) -> set[str]:
    """Only a correction that looked the group up shows which columns were kept groups."""
    lookup: Any = getattr(model, "group_model_", None)
    if not hasattr(lookup, "patterns"):
        return set()
    owners = [feature for feature in encoder.features for _ in range(feature.width)]
    named = {fold(part) for name in model.groups_ for part in (name, *name.split(" & "))}
    read = (owners[place] for place in lookup.columns)
    return {feature.name for feature in read if named & set(feature.categories or ())}


_OURS: dict[str, Callable[[Any], Predictor]] = {
    "CaseBasedClassifier": _case_vote,
    "FairRetClassifier": _case_vote,
    "ParityClassifier": _parity,
    "ParityNeighborsClassifier": _parity_neighbors,
    "PrejudiceRemoverClassifier": _prejudice_remover,
    "SituationBoostClassifier": _situation_boost,
}
_METHODS = {
    "AdaBoostClassifier": "adaboost",
    "BaggingClassifier": "bagging",
    "CaseBasedClassifier": "knn",
    "DummyClassifier": "constant",
    "FairRetClassifier": "fairret",
    "HistGradientBoostingClassifier": "gradient_boosting",
    "LogisticRegression": "logistic",
    "ParityClassifier": "parity",
    "ParityNeighborsClassifier": "parity_knn",
    "PrejudiceRemoverClassifier": "prejudice_remover",
    "SituationBoostClassifier": "situation_boost",
}
