"""Loopback servers that stand in for the outside services, as strict as their contracts."""
