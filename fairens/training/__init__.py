"""Training on a user's table: `fit`, `compare` and `alternatives`."""
