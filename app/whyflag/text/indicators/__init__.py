"""What a text points to: addresses, files, registry keys and hashes. None plays a part in the score."""
