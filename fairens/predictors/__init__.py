"""Fitted models as plain data, each kind with the arithmetic that scores and explains a row.

Importing this package needs NumPy alone. The loops that need numba load when they first run.
"""
