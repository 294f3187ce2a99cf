description: Parity over five races, with the group among the features.
dataset: {name: census, group: race, keep_group: true}
splits: {count: 50, test: 0.2, validation: 0.1}
methods:
  - {method: boosted_trees, label: Plain}
  - {method: parity, label: Parity, ours: true}
