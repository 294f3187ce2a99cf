"""A run's results as a report, figures and a folder of files."""
