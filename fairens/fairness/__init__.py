"""Groups, rates, constraints, and the judging of gaps."""
