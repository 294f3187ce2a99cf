description: Our methods on compas with its event column, which nearly states the label.
dataset: {name: compas, leak: true}
splits: {count: 50, test: 0.2, validation: 0.1}
encoding: ordinal
methods:
  - {method: labels, label: Label}
  - {method: knn, label: Base}
  - {method: parity_knn, label: ParityKNN, ours: true}
  - {method: parity, label: Parity, ours: true}
