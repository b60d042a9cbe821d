"""The steps from a question to a checked answer: plan, search, read, assess, write, check."""
