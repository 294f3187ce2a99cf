"""The ensemble paper's five methods on one split, under every reading."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from fairens.fairness.groups import Floats, Mask
from fairens.reproduction.choices import CHOICES, PREPARATION, readings
from fairens.reproduction.preparation import Line, Prepared, prepare
from fairens.reproduction.trial_tables import bundled

ROUNDS = 50
# Under the literal update ε soon settles at ½. Then α is 0, and every later round is the same.
ROUNDS_TO_SETTLE = 10
ENDS: dict[str, list[Any]] = {
    "n_estimators": [1, ROUNDS],
    "n_neighbors": [3, 11, 15, 25],
    "threshold": [0, 0.25, 0.5],
}
UPDATES = {"literal from 1/n": {"update": "literal", "weight_scale": "sum"}}


def reading_trials(experiment: str, index: int) -> Iterator[Line]:
    """A line names only the choices that its method depends on."""
    choices = CHOICES[experiment]
    for preparation in readings(experiment, PREPARATION):
        split = prepare(experiment, preparation, index)
        lines = list(_scripted_baselines(split))
        for eta in choices["eta"]:
            decisions = split.fit("prejudice_remover", eta=float(eta)).predict(split.test.X)
            lines.append({"method": "FairLR", "eta": eta} | split.test.measure(decisions))
        for weights in choices["class_weights"]:
            own = list(_stated_baselines(split, _learner(weights)))
            for update in choices["update"]:
                # The first script's update never settles, so a sweep of it would take too long.
                sweeps = {"n_estimators": [1, ROUNDS]} if update == "misclassified" else ENDS
                boosted = _boosted(experiment, split, update, _learner(weights), sweeps)
                own += [{"update": update} | line for line in boosted]
            lines += [{"class_weights": weights} | line for line in own]
        yield from (preparation | line for line in lines)


def score_trials(experiment: str, index: int) -> Iterator[Line]:
    """The literal update under our reading, scored both ways, at each point of the three sweeps."""
    sweeps: dict[str, list[Any]] = {}
    for letter in "mkr":
        sweeps |= bundled(f"{experiment}_{letter}").methods[0].grid
    split = prepare(experiment, next(readings(experiment)), index)
    return _boosted(experiment, split, "literal", _learner("equal"), sweeps)


def equation_8(model: Any, X: Floats, rounds: int) -> dict[str, Floats | Mask]:
    """A boosted model's predictions after so many rounds: its vote, and Σαf / m with f as 0 or 1.

    m counts the rounds that vote. Under the literal update that is all of them, even at α = 0.
    """
    model = model.at(min(rounds, model.n_estimators))
    voters = slice(*model.voters_[-1])
    alphas = model.alphas_[voters]
    support = alphas @ np.array([member.predict(X) for member in model.estimators_[voters]])
    m = rounds if model.update == "literal" else len(alphas)
    return {"decisions": model.predict(X), "unrounded": support / m}


def _boosted(
    experiment: str, split: Prepared, update: str, learner: Any, sweeps: dict[str, list[Any]]
) -> Iterator[Line]:
    """The method at the paper's settings, and with each parameter in turn at each swept value."""
    [entry] = (entry for entry in bundled(experiment).methods if entry.label == "SituationBoost")
    stated = entry.params | UPDATES.get(update, {"update": update}) | {"estimator": learner}

    def fit(rounds: int, **changes: Any) -> Any:
        if stated["update"] == "literal" and rounds > ROUNDS_TO_SETTLE:
            model = fit(ROUNDS_TO_SETTLE, **changes)
            if abs(model.alphas_[-1]) < 1e-9:
                return model
        return split.fit("situation_boost", **stated | changes, n_estimators=rounds)

    longest = fit(max(sweeps["n_estimators"]))
    for point in [{}, *({name: value} for name, values in sweeps.items() for value in values)]:
        same_fit = "n_estimators" in point or point.items() <= stated.items()
        model = longest if same_fit else fit(ROUNDS, **point)
        rounds = point.get("n_estimators", ROUNDS)
        for scoring, predictions in equation_8(model, split.test.X, rounds).items():
            line = {"method": "SituationBoost", "scoring": scoring, **point}
            yield line | split.test.measure(predictions)


def _learner(class_weights: str) -> dict[str, Any]:
    weights = None if class_weights == "equal" else class_weights
    return {"method": "logistic", "params": {"class_weight": weights}}


def _stated_baselines(split: Prepared, learner: dict[str, Any]) -> Iterator[Line]:
    models = {
        "LR": split.build("logistic", **learner["params"]),
        "Bagging": split.build("bagging", estimator=learner),
        "AdaBoost": split.build("adaboost", estimator=learner),
    }
    return _baselines(split, "as stated", models)


def _scripted_baselines(split: Prepared) -> Iterator[Line]:
    """The settings in the scripts of the author's later upload, which weigh no classes."""
    member = {"method": "logistic", "params": {"C": 0.8}}
    stump = DecisionTreeClassifier(max_depth=1)
    models = {
        "LR": split.build("logistic", C=0.1),
        "Bagging": split.build("bagging", estimator=member, n_estimators=20),
        "AdaBoost": split.build("adaboost", n_estimators=100).set_params(estimator=stump),
    }
    models["Bagging"].set_params(max_samples=300)
    return _baselines(split, "as scripted", models)


def _baselines(split: Prepared, option: str, models: dict[str, Any]) -> Iterator[Line]:
    for method, model in models.items():
        decisions = model.fit(split.train.X, split.train.y.astype(int)).predict(split.test.X)
        yield {"method": method, "baselines": option} | split.test.measure(decisions)
