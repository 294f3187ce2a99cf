"""One correction for any bound, on any model's scores.

`held_out` holds what the learners said of rows that they never saw. `program` writes the bounds
as linear inequalities, and `solver` finds their multipliers. `policy` says which `rule` is fit to
deploy. The estimator over neighbours is in `knn`, which needs numba.
"""
