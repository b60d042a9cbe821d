"""The steps of a run. Each is a function of the run and a typed input, and keeps no state."""
