"""The `whyflag` command."""
