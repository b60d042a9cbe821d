"""Where messages arrive, and who is let in."""
