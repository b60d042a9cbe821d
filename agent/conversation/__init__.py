"""What chat and the terminal share: questions, follow-ups, uploads, voice and proof."""
