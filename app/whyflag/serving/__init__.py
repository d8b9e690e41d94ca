"""Batching, caching and metrics, with no HTTP."""
