"""Research know-how as Markdown files."""

from twosource.skills.loader import MAX_BODY, MAX_METHOD_BODY, Library, Skill, load

__all__ = ["MAX_BODY", "MAX_METHOD_BODY", "Library", "Skill", "load"]
