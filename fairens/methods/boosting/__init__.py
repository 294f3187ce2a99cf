"""Boosting that attends to a situation test."""
