"""The `Dataset` type, the built-in datasets, and a user's table as one."""
