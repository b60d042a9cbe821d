"""Measurements of quality and speed. docs/measurements.md and speed.md give the commands."""
