description: The first author's script balances the class weights of every logistic regression.
explains: {experiment: credit, change: balanced class weights}
dataset: credit
splits: {count: 50, test: 0.25}
methods:
  - method: logistic
    label: LR
    params: {class_weight: balanced}
  - method: bagging
    label: Bagging
    params:
      estimator: &balanced {method: logistic, params: {class_weight: balanced}}
  - method: adaboost
    label: AdaBoost
    params: {estimator: *balanced}
  - method: situation_boost
    label: SituationBoost
    params: {estimator: *balanced, n_neighbors: 15}
    grid:
      update: [published, misclassified]
