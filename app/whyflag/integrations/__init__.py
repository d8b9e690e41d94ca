"""Connects SOC products to a running service."""
