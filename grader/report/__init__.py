"""This package writes results in the forms that people and other programs read."""
