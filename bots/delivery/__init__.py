"""Sending what the bot says, in order and within each platform's limits."""
