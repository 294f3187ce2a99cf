description: Tables 2 to 4 of Mitra, Mathew, Deepak P and Chakraborti, with our methods beside them.
dataset: compas
splits: {count: 50, test: 0.2, validation: 0.1}
encoding: ordinal
methods:
  - {method: labels, label: Label}
  - {method: knn, label: Base}
  - {method: fairret, label: FairRet}
  - {method: label_flipping, label: LF}
  - method: case_weighting
    label: CW
    tune:
      lam: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
  - {method: weighted_adaptation, label: WA}
  - {method: parity_knn, label: ParityKNN, ours: true}
  - {method: parity, label: Parity, ours: true}
