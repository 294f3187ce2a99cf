description: >-
  Our methods, the two papers' and the usual rivals, on the papers' six experiments. The rivals need
  the extra fairens[rivals].
datasets: [crime, credit, compas, uci_cc, census, exemplar]
splits: {folds: 5, stratify: true}
encoding: onehot
leaderboard: {criterion: sd, max_gap: 0.02}
methods:
  - {method: logistic, label: Plain logistic}
  - {method: boosted_trees, label: Plain boosting}
  - {method: knn, label: Plain 5-NN}

  # Methods that take any base learner
  - method: parity
    label: Parity
    grid: &curve
      estimator: &learners [logistic, boosted_trees]
      max_gap: [0, 0.02, 0.05]
    ours: true
  - {method: oxonfair, label: OxonFair, grid: *curve}
  - {method: threshold_optimizer, label: ThresholdOptimizer, grid: *curve}
  - method: exponentiated_gradient
    label: ExponentiatedGradient
    grid: {estimator: *learners}
  - {method: reweighing, label: Reweighing, grid: {estimator: *learners}}

  # Over logistic regression
  - {method: situation_boost, label: Steered, params: {update: steered}, ours: true}
  - {method: situation_boost, label: SituationBoost, params: {update: published}}
  - {method: prejudice_remover, label: FairLR, grid: {eta: [1, 3, 10, 30]}}

  # Over five nearest neighbours
  - method: parity_knn
    label: ParityKNN
    params: {n_neighbors: 5}
    grid: {max_gap: [0, 0.02, 0.05]}
    ours: true
  - {method: label_flipping, label: LF, grid: {budget: [0.02, 0.1]}}
  - {method: case_weighting, label: CW, grid: {lam: [0.1, 0.5, 1]}}
  - {method: weighted_adaptation, label: WA}
  - {method: fairret, label: FairRet}
