"""What the deep methods share: typed messages, researchers, and the long report."""
