description: The authors' file keeps the continuous crime rate, from which the label is cut.
explains: {experiment: crime, change: the target among the features}
dataset: {name: crime, leak: true}
splits: {count: 50, test: 0.25}
methods:
  - {method: logistic, label: LR}
  - {method: prejudice_remover, label: FairLR}
  - {method: bagging, label: Bagging}
  - {method: adaboost, label: AdaBoost}
  - {method: situation_boost, label: SituationBoost, params: {update: published}}
