"""Looking at the agent from outside a run: doctor, inspection, trace and the demo."""
