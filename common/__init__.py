"""Errors, settings, arrays and atomic publishing."""
