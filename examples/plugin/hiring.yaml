description: fairlearn's reduction beside parity, on the plugin's own dataset.
dataset: hiring
splits: {count: 20}
methods:
  - logistic
  - {method: exponentiated_gradient, params: {estimator: logistic}}
  - {method: parity, params: {estimator: logistic}}
