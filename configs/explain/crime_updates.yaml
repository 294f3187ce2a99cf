description: Algorithm 1 without stopping rules, and the update in the first author's script.
explains: {experiment: crime, change: another weight update}
dataset: crime
splits: {count: 50, test: 0.25}
method: situation_boost
label: SituationBoost
params: {n_neighbors: 11}
grid:
  update: [literal, misclassified]
  weight_scale: [mean, sum]
