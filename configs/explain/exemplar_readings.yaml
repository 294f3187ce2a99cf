description: Other readings of Equations 5 to 8; docs/methods.md defines them.
explains: {experiment: exemplar, change: another reading, guess: true}
dataset: exemplar
splits: {count: 50, test: 0.2, validation: 0.1}
methods:
  - method: knn_reading
    label: CW
    grid:
      weights: [cw, cw_swapped, cw_by_label]
      vote: [larger, half]
  - method: knn_reading
    label: WA
    grid:
      weights: [wa, wa_true_labels, wa_times_prior, wa_query_group]
      vote: [larger, half]
