"""From a checked answer to what the reader sees. All of it is code."""
