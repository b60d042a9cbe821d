"""Words, sentences and passages: what code can tell about a text without a model."""
