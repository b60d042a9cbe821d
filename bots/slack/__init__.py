"""The Slack app, over Socket Mode."""
