description: Figure 5 of Bhaskaruni, Hu and Lan. The gap against the neighbourhood's size, k.
dataset: credit
splits: {count: 50, test: 0.25}
encoding: ordinal
methods:
  - method: situation_boost
    label: SituationBoost
    params: {update: published}
    grid:
      n_neighbors: [3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25]
