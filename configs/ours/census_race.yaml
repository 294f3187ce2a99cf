description: Parity over five races, with the group left out of the features.
dataset: {name: census, group: race}
splits: {count: 10, test: 0.2, validation: 0.1}
methods:
  - {method: boosted_trees, label: Plain}
  - {method: parity, label: Parity, ours: true}
