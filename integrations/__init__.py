"""Clients for the outside world: models, search and web pages."""
