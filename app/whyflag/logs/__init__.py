"""Log records to the scripts in them. Nothing here judges a script."""
