description: Figure 6 of Bhaskaruni, Hu and Lan. The gap against the threshold, r.
dataset: crime
splits: {count: 50, test: 0.25}
encoding: ordinal
methods:
  - method: situation_boost
    label: SituationBoost
    params: {update: published, n_neighbors: 11}
    grid:
      threshold: [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]
