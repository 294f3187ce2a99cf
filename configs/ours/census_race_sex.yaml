description: Parity over race crossed with sex, with the group left out of the features.
dataset: {name: census, group: [race, sex]}
splits: {count: 10, test: 0.2, validation: 0.1}
methods:
  - {method: boosted_trees, label: Plain}
  - {method: parity, label: Parity, ours: true}
