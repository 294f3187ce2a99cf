description: A guess. The paper does not say that it scales features, and here nothing is scaled.
explains: {experiment: uci_cc, change: unscaled features, guess: true}
dataset: uci_cc
splits: {count: 50, test: 0.2, validation: 0.1}
standardise: false
methods:
  - {method: knn, label: Base}
  - {method: fairret, label: FairRet}
  - {method: label_flipping, label: LF}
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
