"""The published cells and conclusions, judged against our results."""
