def titles_by(db, author):
    cursor = db.cursor()
    cursor.execute("select year, title from books where author = :name", {"name": author})
    return [row[1] for row in sorted(cursor.fetchall())]


def lend(db, title):
    with db:
        db.execute("update books set copies = copies - 1 where title = ?", [title])
