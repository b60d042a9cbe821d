"""What every run stands on: its state, its limits, its journal and its way out."""
