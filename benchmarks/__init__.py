"""Measurements of quality and speed. docs/measurements.md says how to run them."""
