"""Measures of detection and of explanation quality."""
