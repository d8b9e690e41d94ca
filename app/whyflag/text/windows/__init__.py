"""How Windows and cmd read a command line."""
