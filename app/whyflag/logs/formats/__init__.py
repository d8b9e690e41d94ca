"""A reader for each format of log file. Each streams records, and a `DamageError` in place of a bad one."""
