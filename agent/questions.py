"""What may be asked."""

from twosource.agent.errors import UsageError

LONGEST_QUESTION = 10_000


def validate_question(text: str) -> str:
    """The question, trimmed. Raises UsageError if it is empty or too long."""
    if len(text) > LONGEST_QUESTION:
        raise UsageError(
            f"The question is too long: shorten it to {LONGEST_QUESTION:,} characters or fewer."
        )
    question = text.encode(errors="replace").decode().replace("\0", "").strip("\ufeff").strip()
    if not any(character.isalnum() for character in question):
        raise UsageError("The question is empty: ask one, such as “How tall is Denali?”")
    return question
