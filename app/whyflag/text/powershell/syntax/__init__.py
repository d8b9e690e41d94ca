"""A tolerant parser of PowerShell, which parses only the statements that it is asked for."""
