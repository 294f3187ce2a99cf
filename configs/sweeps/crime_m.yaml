description: Figure 3 of Bhaskaruni, Hu and Lan. Gap and error against the rounds, m.
dataset: crime
splits: {count: 50, test: 0.25}
encoding: ordinal
methods:
  - method: situation_boost
    label: SituationBoost
    params: {update: published, n_neighbors: 11}
    grid: &grid
      n_estimators: [1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100]
  - method: situation_boost
    label: Literal
    params: {update: literal, n_neighbors: 11}
    grid: *grid
  - method: situation_boost
    label: LiteralSum
    params: {update: literal, weight_scale: sum, n_neighbors: 11}
    grid: *grid
