description: fairlearn's reduction beside parity, on the plugin's own dataset.
dataset: hiring
splits: {count: 20}
metrics: [missed]
methods:
  - logistic
  - svm
  - {method: exponentiated_gradient, params: {estimator: logistic}}
  - {method: parity, params: {estimator: logistic}}
