"""Datasets: the type, the bundled loaders, users' tables and the encoding."""
