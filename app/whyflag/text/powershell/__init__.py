"""Static reading of PowerShell: nothing here runs or fetches anything."""
