"""The front ends: the terminal, Telegram and Slack."""
