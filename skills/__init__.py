"""Research know-how as Markdown files."""
