"""Where two uploads have a claim to one name, a submission keeps the spare in a hidden folder.

A student's own hidden folders are never read, so they cannot be taken for these.
"""

SPARES = ".uploads/"
# A file in here may be the one that the student's code means by that name.
ALTERNATIVE = f"{SPARES}alternative/"
# This is followed by a number for each version, from 1 for the one that was replaced last.
REPLACED = f"{SPARES}replaced-"
# These are kept for people to read, and are never graded.
EARLIER_ATTEMPTS = f"{SPARES}earlier-attempt/"


def is_spare(name: str) -> bool:
    """Return whether a file is kept only because another upload has taken its name."""
    return name.startswith(SPARES)
