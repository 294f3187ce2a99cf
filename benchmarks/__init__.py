"""Timings against plain scikit-learn and fairlearn. Run with `make bench`."""
