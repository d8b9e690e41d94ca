"""Source text to tokens that keep their offsets."""
