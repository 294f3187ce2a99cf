"""Measuring the gap in decisions from any source."""
