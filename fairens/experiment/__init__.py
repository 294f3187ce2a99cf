"""From a config to finished trials, their tables and their report."""
