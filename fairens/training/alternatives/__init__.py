"""The search for a less discriminatory alternative to a lender's model."""
