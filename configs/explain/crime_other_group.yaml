description: A guess. racePctAsian stands where the authors' other crime file keeps the group.
explains: {experiment: crime, change: racePctAsian as the group, guess: true}
dataset: {name: crime, group: racePctAsian}
splits: {count: 50, test: 0.25}
methods:
  - {method: logistic, label: LR}
  - {method: prejudice_remover, label: FairLR}
  - {method: bagging, label: Bagging}
  - {method: adaboost, label: AdaBoost}
  - {method: situation_boost, label: SituationBoost, params: {update: published}}
