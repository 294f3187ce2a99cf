description: >-
  Our methods, the two papers' and the usual rivals, on eight datasets. A method that has a bound or
  a strength gets three values of it. The rivals need the extra fairens[rivals].
datasets: [crime, credit, compas, uci_cc, census, exemplar, compas_two_year, german]
splits: {folds: 4, stratify: true}
leaderboard: {criterion: &criteria [sd, equalized_odds], max_gap: 0.02}
methods:
  # Over logistic regression
  - {method: logistic, label: Plain logistic}
  - method: parity
    label: Parity
    # OxonFair and ThresholdOptimizer choose their overall threshold too.
    params: &tuned {estimator: logistic, cutoff: tuned}
    grid: &bounds {criterion: *criteria, max_gap: [0, 0.02, 0.05]}
    ours: true
  - {method: retrained, label: Retrained, params: *tuned, grid: *bounds, ours: true}
  - {method: situation_boost, label: Steered, params: {update: steered}, ours: true}
  - {method: situation_boost, label: SituationBoost, params: {update: published}}
  - {method: prejudice_remover, label: FairLR, grid: {eta: [3, 10, 30]}}
  - {method: reweighing, label: Reweighing}
  - {method: linear_post, label: LinearPost, params: &logistic {estimator: logistic}, grid: *bounds}
  - {method: oxonfair, label: OxonFair, params: *logistic, grid: *bounds}
  - method: exponentiated_gradient
    label: ExpGradient
    # Its bound is on a group's distance from the mean, which is less than the gap.
    grid: &distances {criterion: *criteria, difference_bound: [0.001, 0.015, 0.04]}
  - method: threshold_optimizer
    label: ThresholdOptimizer
    grid: &relaxed {criterion: [sd], max_gap: [0, 0.02, 0.05]}
  - method: threshold_optimizer
    label: ThresholdOptimizer (exact)
    grid: &exact {criterion: [equalized_odds]}  # for which it takes no bound

  # Over boosted trees. They are few, because ExponentiatedGradient fits them some fifty times.
  - method: gradient_boosting
    label: Plain trees
    params: &size {max_iter: 20, learning_rate: 0.3, max_depth: 4}
  - method: parity
    label: Parity (trees)
    params: &trees {estimator: {method: gradient_boosting, params: *size}}
    grid: *bounds
    ours: true
  - {method: retrained, label: Retrained (trees), params: *trees, grid: *bounds, ours: true}
  - {method: reweighing, label: Reweighing (trees), params: *trees}
  - {method: linear_post, label: LinearPost (trees), params: *trees, grid: *bounds}
  - {method: oxonfair, label: OxonFair (trees), params: *trees, grid: *bounds}
  - {method: exponentiated_gradient, label: ExpGradient (trees), params: *trees, grid: *distances}
  - {method: threshold_optimizer, label: ThresholdOptimizer (trees), params: *trees, grid: *relaxed}
  - {method: threshold_optimizer, label: "ThresholdOptimizer (trees, exact)", params: *trees, grid: *exact}

  # Over five nearest neighbours
  - {method: knn, label: Plain 5-NN}
  - {method: parity_knn, label: ParityKNN, params: {n_neighbors: 5}, grid: *bounds, ours: true}
  - {method: label_flipping, label: LF, grid: {budget: [0.02, 0.05, 0.1]}}
  - {method: case_weighting, label: CW, grid: {lam: [0.1, 0.5, 1]}}
  - {method: weighted_adaptation, label: WA}
  - {method: fairret, label: FairRet}

  # Over its own default learner
  - {method: boosted_trees, label: Plain default}
  - {method: parity, label: Parity (default), grid: *bounds, ours: true}
  - {method: linear_post, label: LinearPost (default), params: &default {estimator: boosted_trees}, grid: *bounds}
  - {method: oxonfair, label: OxonFair (default), params: *default, grid: *bounds}
