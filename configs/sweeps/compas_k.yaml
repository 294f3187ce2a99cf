description: Mitra et al., section 5.4. Gap and error against the number of neighbours, k.
dataset: compas
splits: {count: 50, test: 0.2, validation: 0.1}
encoding: ordinal
methods:
  - method: knn
    label: Base
    grid: &grid
      n_neighbors: [3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25]
  - {method: label_flipping, label: LF, grid: *grid}
  - {method: case_weighting, label: CW, grid: *grid}
  - {method: weighted_adaptation, label: WA, grid: *grid}
