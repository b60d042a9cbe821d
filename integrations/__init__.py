"""Clients for the outside world: models, search and web pages."""

import logging

# Without a handler, Python would print our warnings to the stderr of a program that imports us.
logging.getLogger("twosource").addHandler(logging.NullHandler())
