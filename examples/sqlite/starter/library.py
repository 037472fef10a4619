def titles_by(db, author):
    """Return a list of the titles of an author's books, oldest first."""


def lend(db, title):
    """Take one from a book's copies, and commit the change."""
