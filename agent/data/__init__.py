"""Questions about spreadsheets, answered by code that runs in a sandbox."""
