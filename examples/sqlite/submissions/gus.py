def titles_by(db, author):
    rows = db.execute(f"SELECT title FROM books WHERE author = '{author}' ORDER BY year")
    return [row[0] for row in rows]


def lend(db, title):
    db.execute("UPDATE books SET copies = copies - 1 WHERE title = ?", (title,))
