description: Table I of Bhaskaruni, Hu and Lan, with our methods beside it.
dataset: crime
splits: {count: 50, test: 0.25}
encoding: ordinal
methods:
  - {method: labels, label: Label}
  - {method: logistic, label: LR}
  - {method: prejudice_remover, label: FairLR}
  - {method: bagging, label: Bagging}
  - {method: adaboost, label: AdaBoost}
  - method: situation_boost
    label: SituationBoost
    params: {update: published, n_neighbors: 11}
  - method: situation_boost
    label: Steered
    params: {update: steered, n_neighbors: 11}
    ours: true
  - method: parity
    label: Parity
    params: {estimator: logistic}
    ours: true
