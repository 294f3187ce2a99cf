from fairens.fairness.statistics import LEVEL, holm, interval, paired_test

__all__ = ["LEVEL", "holm", "interval", "paired_test"]
