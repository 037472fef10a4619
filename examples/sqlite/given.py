import sqlite3


def open_library():
    """Return a connection to a new database of books."""
    db = sqlite3.connect(":memory:")
    db.executescript(
        """
        CREATE TABLE books (title TEXT, author TEXT, year INTEGER, copies INTEGER);
        INSERT INTO books VALUES
            ('Persuasion', 'Austen', 1817, 1),
            ('Emma', 'Austen', 1815, 2),
            ('Pride and Prejudice', 'Austen', 1813, 3),
            ('The Third Policeman', 'O''Brien', 1967, 1);
        """
    )
    return db
