def titles_by(db, author):
    """Return a list of the titles of an author's books, oldest first."""
    rows = db.execute("SELECT title FROM books WHERE author = ? ORDER BY year", (author,))
    return [title for (title,) in rows]


def lend(db, title):
    """Take one from a book's copies, and commit the change."""
    db.execute("UPDATE books SET copies = copies - 1 WHERE title = ?", (title,))
    db.commit()
