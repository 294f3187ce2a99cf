"""Exact nearest neighbours.

Distance is the float64 sum of squared differences in column order, and ties go to the earlier
case. So the answer depends on no algorithm, thread count or processor.
"""
