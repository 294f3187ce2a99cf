"""Carrying out a plan's trials, here or in workers, and storing them."""
