"""The one guarded way to fetch a page."""
