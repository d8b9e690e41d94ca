"""Many scripts to one ranked case, and its reports. Nothing here judges a script."""
