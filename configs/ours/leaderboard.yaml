description: >-
  Our methods, the two papers' and the usual rivals, on the papers' six experiments. The rivals need
  the extra fairens[rivals].
datasets: [crime, credit, compas, uci_cc, census, exemplar]
splits: {folds: 4, stratify: true}
encoding: onehot
leaderboard: {criterion: sd, max_gap: 0.02}
methods:
  # Over logistic regression
  - {method: logistic, label: Plain logistic}
  - method: parity
    label: Parity
    params: {estimator: logistic}
    grid: &bounds {max_gap: [0, 0.02, 0.05]}
    ours: true
  - {method: situation_boost, label: Steered, params: {update: steered}, ours: true}
  - {method: situation_boost, label: SituationBoost, params: {update: published}}
  - {method: prejudice_remover, label: FairLR, grid: {eta: [1, 3, 10, 30]}}
  - {method: reweighing, label: Reweighing}
  - {method: exponentiated_gradient, label: ExpGradient, grid: {difference_bound: [0.005, 0.02]}}
  - {method: threshold_optimizer, label: ThresholdOptimizer, grid: *bounds}
  - {method: oxonfair, label: OxonFair, grid: *bounds}

  # Over boosted trees. They are few, because ExponentiatedGradient fits them some fifty times.
  - method: gradient_boosting
    label: Plain trees
    params: &size {max_iter: 30, learning_rate: 0.2, max_depth: 4}
  - method: parity
    label: Parity (trees)
    params: &trees {estimator: {method: gradient_boosting, params: *size}}
    grid: *bounds
    ours: true
  - {method: reweighing, label: Reweighing (trees), params: *trees}
  - {method: exponentiated_gradient, label: ExpGradient (trees), params: *trees}
  - {method: threshold_optimizer, label: ThresholdOptimizer (trees), params: *trees, grid: *bounds}
  - {method: oxonfair, label: OxonFair (trees), params: *trees, grid: *bounds}

  # Over five nearest neighbours
  - {method: knn, label: Plain 5-NN}
  - {method: parity_knn, label: ParityKNN, params: {n_neighbors: 5}, grid: *bounds, ours: true}
  - {method: label_flipping, label: LF, grid: {budget: [0.02, 0.1]}}
  - {method: case_weighting, label: CW, grid: {lam: [0.1, 0.5, 1]}}
  - {method: weighted_adaptation, label: WA}
  - {method: fairret, label: FairRet}

  # Over its own default learner
  - {method: parity, label: Parity (default), grid: *bounds, ours: true}
