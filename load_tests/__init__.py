"""Benchmarks, load scenarios and fault drills. All use loopback only, and stop by themselves."""
