"""A Cortex analyzer for TheHive. This folder is what Cortex is given."""
