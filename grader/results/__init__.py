"""This package keeps a class's records and people's marks, and works out scores from both."""
