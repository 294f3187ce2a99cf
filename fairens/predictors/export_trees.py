"""From the trees of scikit-learn, XGBoost and LightGBM to plain nodes."""

import json
import re
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.predictors.base import Predictor
from fairens.predictors.export_steps import no_form, numbered, recoded
from fairens.predictors.nodes import LEAF, Nodes
from fairens.predictors.transformed import Step, Swap, Transformed
from fairens.predictors.trees import Trees
from fairens.predictors.walked import Forest, WalkedTrees
from fairens.spelling import option

# Whether each column of the user's rows is a pandas category, which LightGBM does not record.
IS_CATEGORY: ContextVar[Sequence[bool]] = ContextVar("is_category", default=())


def boosted_trees(model: Any) -> Predictor:
    rounds, intercepts = model._predictors, model._baseline_prediction.astype(float)
    outputs = [output for step in rounds for output in range(len(step))]
    trees = [_histogram_nodes(tree) for step in rounds for tree in step]
    if getattr(model, "_preprocessor", None) is None:
        return Trees.of(trees, outputs, intercepts)
    # Its trees number the features with the categories first.
    features = np.append(np.argsort(~model.is_categorical_, kind="stable"), LEAF)
    trees = [replace(tree, feature=features[tree.feature]) for tree in trees]
    steps = _category_steps(model, model._preprocessor.named_transformers_["encoder"])
    return Transformed.of(steps, WalkedTrees.of(trees, outputs, intercepts))


def _histogram_nodes(tree: Any) -> Nodes:
    records = tree.nodes
    splits = np.flatnonzero(records["is_categorical"] & (records["is_leaf"] == 0))
    bitsets = {at: tree.raw_left_cat_bitsets[records["bitset_idx"][at]] for at in splits}
    return Nodes(
        np.where(records["is_leaf"], LEAF, records["feature_idx"].astype(np.intp)),
        np.where(records["is_categorical"], -np.inf, records["num_threshold"].astype(float)),
        records["missing_go_to_left"].astype(bool),
        records["left"].astype(np.intp),
        records["right"].astype(np.intp),
        records["value"].astype(float),
        records["count"].astype(float),
        _listed({at: _set_bits(bitset) for at, bitset in bitsets.items()}),
    )


def forest(model: Any) -> Predictor:
    """A forest, or a single tree."""
    if model.n_outputs_ > 1:
        raise no_form("several labels at once")
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    nodes, roots = Nodes.joined(
        [_decision_nodes(tree, model._categorical_counts) for tree in trees]
    )
    shares = np.concatenate([tree.value[:, 0] for tree in trees]) * (nodes.feature == LEAF)[:, None]
    return Transformed.of(
        _category_steps(model, model._categorical_encoder), Forest(nodes, roots, shares)
    )


def _decision_nodes(tree: Any, category_counts: Any) -> Nodes:
    records, sets = tree.__getstate__()["nodes"], {}
    leaves = records["left_child"] < 0
    for at in np.flatnonzero((records["split_kind"] > 0) & ~leaves):
        bitset, count = records["left_cat_bitset"][at], category_counts[records["feature"][at]]
        hashed = records["split_kind"][at] == 2
        sets[at] = _hashed_left(bitset[0], count) if hashed else _set_bits(bitset)
    thresholds = np.where(leaves, 0, _widened(records["threshold"]))
    thresholds[list(sets)] = -np.inf
    return Nodes(
        np.where(leaves, LEAF, records["feature"]),
        thresholds,
        records["missing_go_to_left"].astype(bool),
        records["left_child"],
        records["right_child"],
        np.zeros(len(records)),
        records["weighted_n_node_samples"] * leaves,
        _listed(sets),
    )


def _hashed_left(seed: np.uint32, count: int) -> Indices:
    """The categories that an extra tree's split sends left, by the lowbias32 hash."""
    mixed = np.arange(count, dtype=np.uint32) ^ seed
    mixed = (mixed ^ mixed >> 16) * np.uint32(0x7FEB352D)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x846CA68B)
    return np.flatnonzero((mixed ^ mixed >> 16) & 1)


def _category_steps(model: Any, encoder: Any) -> list[Step]:
    if encoder is None:
        return []
    features = np.flatnonzero(model.is_categorical_).tolist()
    recodes = dict(zip(features, map(numbered, encoder.categories_), strict=True))
    return recoded(recodes, model.n_features_in_)


def xgboost(model: Any) -> Predictor:
    booster = model.get_booster()
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, stored = learner["objective"]["name"], learner["gradient_booster"]
    if stored["name"] != "gbtree":
        raise no_form(f"XGBoost's booster {stored['name']!r}")
    if objective not in ("binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax"):
        raise no_form(f"XGBoost's objective {objective!r}")
    stored, settings = stored["model"], learner["learner_model_param"]
    if int(settings["num_target"]) > 1:
        raise no_form("several labels at once")

    last_round = int(learner["attributes"].get("best_iteration", -2))
    count = stored["iteration_indptr"][last_round + 1]
    weights = stored.get("weight_drop") or np.ones(count)  # dart's
    trees = list(map(_xgboost_nodes, stored["trees"][:count], weights[:count], strict=True))
    base = np.array(json.loads(settings["base_score"]), np.float32, ndmin=1).astype(float)
    intercepts = base if objective.startswith("multi") else np.log(base / (1 - base))
    summed = WalkedTrees.of(trees, stored["tree_info"][:count], intercepts)

    width, named = model.n_features_in_, booster.get_categories(export_to_arrow=True)
    recodes = {
        feature: numbered(categories.to_numpy(zero_copy_only=False), as_pandas=True)
        for feature, (_, categories) in enumerate([] if named.empty() else named.to_arrow())
        if categories is not None
    }
    steps = recoded(recodes, width)
    if model.missing is not None and not np.isnan(model.missing):
        steps.append(as_blank(np.full(width, float(model.missing))))
    return Transformed.of(steps, replace(summed, single_precision=True))


def _xgboost_nodes(tree: dict[str, Any], weight: float) -> Nodes:
    if int(tree["tree_param"]["size_leaf_vector"]) > 1:
        raise no_form("XGBoost's multi_output_tree")
    left, right = (np.array(tree[f"{side}_children"], np.intp) for side in ("left", "right"))
    numbers, leaves = np.array(tree["split_conditions"], np.float32), left < 0
    spans = (tree[f"categories_{name}"] for name in ("nodes", "segments", "sizes"))
    sets = {
        at: tree["categories"][start : start + size]
        for at, start, size in zip(*spans, strict=True)
        if not leaves[at]
    }
    # Its listed categories go right, and a number goes left only if it is below the threshold.
    turned = np.isin(np.arange(len(left)), list(sets))
    return Nodes(
        np.where(leaves, LEAF, tree["split_indices"]),
        np.where(leaves | turned, -np.inf, _widened(np.nextafter(numbers, -np.inf))),
        np.array(tree["default_left"], bool) ^ turned,
        np.where(turned, right, left),
        np.where(turned, left, right),
        np.where(leaves, numbers.astype(float) * weight, 0),
        np.array(tree["sum_hessian"], float).clip(min=0),
        _listed(sets),
    ).reached()


def lightgbm(model: Any) -> Predictor:
    text = model.booster_.model_to_string()  # which stops at the best iteration
    head, *blocks = text.partition("\nend of trees")[0].split("\nTree=")
    settings, *stored = (dict(re.findall(r"(?m)^(\w+)=(.*)$", own)) for own in (head, *blocks))
    objective, _, detail = settings.get("objective", "custom").partition(" ")
    if objective not in ("binary", "cross_entropy", "multiclass"):
        raise no_form(f"LightGBM's objective {objective!r}")
    per_round, width = int(settings["num_tree_per_iteration"]), model.n_features_in_
    weight = float(detail.removeprefix("sigmoid:")) if objective == "binary" else 1.0
    if "\naverage_output" in head:
        weight *= per_round / len(stored)

    zeros = np.full(width, np.nan)
    trees = [_lightgbm_nodes(tree, weight, zeros) for tree in stored]
    outputs = [at % per_round for at in range(len(trees))]
    lists = model.booster_.pandas_categorical or []
    features = _category_features(text, len(lists), width)
    recodes = {at: numbered(own, as_pandas=True) for at, own in zip(features, lists, strict=True)}
    steps = recoded(recodes, width)
    if (zeros == 0).any():
        steps.append(as_blank(zeros))
    return Transformed.of(steps, WalkedTrees.of(trees, outputs, np.zeros(per_round)))


def _lightgbm_nodes(tree: dict[str, str], weight: float, zeros: Floats) -> Nodes:
    """The splits, and then the leaves. It sets `zeros` where a feature's zero is a blank."""

    def numbers(name: str, dtype: type = np.intp) -> np.ndarray:
        return np.array(tree.get(name, "").split(), dtype)

    def padded(of_splits: np.ndarray, fill: Any = 0) -> np.ndarray:
        return np.append(of_splits, np.full(len(values), fill, of_splits.dtype))

    if tree.get("is_linear", "0") != "0":
        raise no_form("LightGBM's linear_tree")
    values, counts = numbers("leaf_value", float), numbers("leaf_count", float)
    features, thresholds = numbers("split_feature"), numbers("threshold", float)
    # The bits say: a split on categories; blanks go left; zero is blank; NaN is blank.
    on_set, default_left, zero, nan = (numbers("decision_type") & bit > 0 for bit in (1, 2, 4, 8))
    zeros[features[zero & ~on_set]] = 0
    bitsets = np.split(numbers("cat_threshold", np.uint32), numbers("cat_boundaries")[1:])
    children = numbers("left_child"), numbers("right_child")
    left, right = (padded(np.where(own < 0, len(features) + ~own, own)) for own in children)
    return Nodes(
        padded(features, LEAF),
        padded(np.where(on_set, -np.inf, thresholds)),
        padded(np.where(zero | nan, default_left, thresholds >= 0) & ~on_set),  # else NaN is 0
        left,
        right,
        np.append(np.zeros(len(features)), values * weight),
        np.append(np.zeros(len(features)), counts if len(counts) else 1.0),
        _listed({at: _set_bits(bitsets[int(thresholds[at])]) for at in np.flatnonzero(on_set)}),
    )


def _category_features(text: str, count: int, width: int) -> list[int]:
    """Which features were pandas categories. By default, those that it split as sets."""
    if not count:
        return []
    if len(shown := IS_CATEGORY.get()) == width and sum(shown) == count:
        return np.flatnonzero(shown).tolist()
    stated = re.findall(r"\[categorical_feature: ([\d,]+)\]", text)
    if len(features := sorted(map(int, re.findall(r"\d+", "".join(stated))))) != count:
        raise ValueError(
            f"LightGBM did not record which columns are its {count} pandas categories; give "
            f"{option('X')}, with the types that it was fitted on"
        )
    return features


def as_blank(values: Floats) -> Swap:
    """A step that takes one value of each feature for a blank."""
    return Swap(values, np.full(len(values), np.nan))


def _widened(thresholds: np.ndarray) -> Floats:
    """The greatest numbers that, once rounded to 32 bits, are at most the thresholds."""
    with np.errstate(over="ignore", invalid="ignore"):
        low = thresholds.astype(np.float32)
        low = np.where(low > thresholds, np.nextafter(low, -np.inf), low)
        middle = (low.astype(float) + np.nextafter(low, np.inf)) / 2
        return np.where(middle.astype(np.float32) > low, np.nextafter(middle, -np.inf), middle)


def _set_bits(words: np.ndarray) -> Indices:
    return np.flatnonzero(words[:, None] >> np.arange(32, dtype=np.uint32) & 1)


def _listed(sets: Mapping[Any, Any]) -> Indices | None:
    """(node, category) for each that goes left. Under a threshold of −inf, a set may be empty."""
    sizes = list(map(len, sets.values()))
    if not sum(sizes):
        return None
    pairs = np.repeat(list(sets), sizes), np.concatenate(list(sets.values()))
    return np.column_stack(pairs).astype(np.intp)
