"""What counts as evidence. Pure functions: nothing here calls a model or the web."""
