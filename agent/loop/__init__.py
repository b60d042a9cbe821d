"""The tool loop, its state and its tools."""
