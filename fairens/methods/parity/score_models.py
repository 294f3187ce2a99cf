"""The models behind `ParityClassifier`: one for the label, and one for each set of cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from fairens.errors import listing
from fairens.fairness.groups import Floats, Groups, Indices
from fairens.fairness.inferred import InferredGroups
from fairens.methods.parity import learners
from fairens.methods.parity.boosted_trees import Binned, GroupTreeTrainer, TreeTrainer
from fairens.methods.parity.cross_fitting import CrossFitted, assign_folds
from fairens.methods.parity.held_out import ByFolds, Targets
from fairens.methods.parity.lookup import GroupLookup
from fairens.methods.parity.rule import Cells
from fairens.methods.parity.score import ExistingScore, ScoreClassifier
from fairens.predictors.base import Predictor
from fairens.predictors.export import behind


class ProbabilityModel(Protocol):
    """Gives probabilities as [class, row]."""

    def probabilities(self, X: Any) -> Floats: ...

    def by_folds(self, X: Any) -> ByFolds[Floats]: ...

    def to_predictor(self, width: int) -> Predictor: ...


@dataclass(frozen=True)
class Encoded:
    """A model that reads the features through a fitted transformer."""

    encoder: Any
    model: ProbabilityModel

    def probabilities(self, X: Any) -> Floats:
        return self.model.probabilities(self.encoder.transform(X))

    def by_folds(self, X: Any) -> ByFolds[Floats]:
        return self.model.by_folds(self.encoder.transform(X))

    def to_predictor(self, width: int) -> Predictor:
        return behind(self.encoder, self.model.to_predictor(width))


@dataclass(frozen=True, eq=False)
class Training:
    """One fit's rows. Folds and bins are made once, and only if some model needs them."""

    X: Any
    classes: np.ndarray  # the user's labels, in the order of `targets.labels`
    targets: Targets
    together: Indices
    cv: Any
    seed: int | None

    def label_model(self, learner: Any) -> ProbabilityModel:
        codes, weights, count = self.targets.labels, self.targets.weights, len(self.classes)
        if learner is None:
            trees = TreeTrainer(self._binned, codes, weights, self.seed)
            return CrossFitted.fit(trees, codes, np.arange(count), self.folds)
        if isinstance(learner, ScoreClassifier):
            score = clone(learner).set_params(pos_label=self.classes[1])
            return ExistingScore(score.fit(self.X, self.classes[codes], weights))
        if isinstance(learner, FrozenEstimator):
            if set(learner.classes_.tolist()) != set(self.classes.tolist()):
                known, given = listing(learner.classes_), listing(np.sort(self.classes))
                raise ValueError(f"the frozen model's labels are {known}, but y has {given}")
            return CrossFitted([learner], self.classes)
        train = learners.trainer(learner, self.X, self.classes[codes], weights, self.seed)
        return CrossFitted.fit(train, codes, self.classes, self.folds)

    def group_models(
        self, learner: Any, label_learner: Any, wanted: Sequence[Cells]
    ) -> dict[Cells, ProbabilityModel]:
        targets, models = self.targets, dict[Cells, ProbabilityModel]()
        for place, groups in enumerate(targets.groups.compared(targets.separately)):
            if groups.certain and (lookup := GroupLookup.find(self.X, groups)):
                own = [Cells(place), *(cells for cells in wanted if cells.grouping == place)]
                models |= {cells: lookup.among(targets.members(cells).names) for cells in own}
        if not (rest := [cells for cells in wanted if cells not in models]):
            return models

        encoder = None
        if learner is None and isinstance(label_learner, FrozenEstimator | ScoreClassifier):
            encoder, learner = learners.numbers_for_groups(label_learner, self.X)
        elif learner is None and label_learner is not None:
            several = any(targets.members(cells).count > 2 for cells in rest)
            learner = learners.for_groups(label_learner, several)
        rows = self if encoder is None else replace(self, X=encoder.transform(self.X))
        for cells in rest:
            model = rows._group_model(learner, targets.members(cells))
            models[cells] = model if encoder is None else Encoded(encoder, model)
        return models

    @cached_property
    def folds(self) -> Indices:
        targets = self.targets
        strata = targets.groups.codes * targets.class_count + targets.labels
        labels = self.classes[targets.labels]
        return assign_folds(self.cv, self.X, labels, strata, self.together, self.seed)

    def _group_model(self, learner: Any, members: Groups) -> ProbabilityModel:
        if isinstance(members, InferredGroups):
            members = members.drawn(self.seed)
        codes, weights, classes = members.codes, self.targets.weights, np.arange(members.count)
        if isinstance(learner, FrozenEstimator):
            return learners.frozen_for(learner, members)
        train = (
            GroupTreeTrainer(self._binned, codes, weights, self.seed)
            if learner is None
            else learners.trainer(learner, self.X, codes, weights, self.seed)
        )
        return CrossFitted.fit(train, codes, classes, self.folds)

    @cached_property
    def _binned(self) -> Binned:
        return Binned(self.X)
