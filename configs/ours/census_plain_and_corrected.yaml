description: Three plain models, each beside the same model corrected to three bounds on the gap.
dataset: census
splits: {count: 50, test: 0.2, validation: 0.1}
methods:
  - {method: boosted_trees, label: Plain trees}
  - {method: parity, label: Corrected trees, grid: &bounds {max_gap: [0, 0.05, 0.1]}}
  - {method: logistic, label: Plain logistic}
  - {method: parity, label: Corrected logistic, params: {estimator: logistic}, grid: *bounds}
  - {method: parity_knn, label: Plain k-NN, params: {max_gap: 1}}
  - {method: parity_knn, label: Corrected k-NN, grid: *bounds}
