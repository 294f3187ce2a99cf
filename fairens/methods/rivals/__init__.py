"""The usual methods and learners that a new one is compared with."""
