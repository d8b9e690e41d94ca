"""A Splunk app with the streaming command `whyflag`."""
