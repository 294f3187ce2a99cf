description: Figure 2 of Bhaskaruni, Hu and Lan. The gap in each of 50 splits.
dataset: crime
splits: {count: 50, test: 0.25}
methods:
  - {method: bagging, label: Bagging}
  - {method: situation_boost, label: SituationBoost, params: {update: published}}
  - {method: situation_boost, label: Steered, ours: true}
