description: The first author's script scales no feature.
explains: {experiment: credit, change: unscaled features, guess: true}
dataset: credit
splits: {count: 50, test: 0.25}
standardise: false
methods:
  - {method: logistic, label: LR}
  - {method: prejudice_remover, label: FairLR}
  - {method: bagging, label: Bagging}
  - {method: adaboost, label: AdaBoost}
  - {method: situation_boost, label: SituationBoost, params: {update: published, n_neighbors: 15}}
