"""Training on a user's table: `fit` and `compare`."""
