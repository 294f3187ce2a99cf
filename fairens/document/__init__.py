"""A report as plain blocks, their renderers, and the wording of numbers and verdicts."""
