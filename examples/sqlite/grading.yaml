# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: A library's database

questions:
  library:
    names: [titles_by, lend]
    setup: given.py
    reference: reference/library.py
    starter: starter/library.py
    criteria:
      query:
        marks: 3
        cases: {steps: ['titles_by(open_library(), "Austen")', 'titles_by(open_library(), "O''Brien")']}
      update:
        marks: 3
        cases:
          steps:
            - |
              db = open_library()
              lend(db, "Emma")
              db.rollback()
              db.execute("SELECT title, copies FROM books ORDER BY title").fetchall()
