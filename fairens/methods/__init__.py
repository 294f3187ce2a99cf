"""Estimators. They know nothing of files, configs or the terminal."""
