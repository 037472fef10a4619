"""This package holds what all stages share: plain data, errors, and helpers for text and files."""
