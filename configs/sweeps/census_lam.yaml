description: Mitra et al., section 5.4. Case weighting against its weight, λ.
dataset: census
splits: {count: 50, test: 0.2, validation: 0.1}
encoding: ordinal
method: case_weighting
label: CW
grid:
  lam: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
