description: Our parity method against its bound. Each criterion's curve is one fit a split.
dataset: census
splits: {count: 50, test: 0.2, validation: 0.1}
method: parity
label: Parity
grid:
  criterion: [sd, eo]
  max_gap: [0, 0.02, 0.05, 0.1, 0.2]
