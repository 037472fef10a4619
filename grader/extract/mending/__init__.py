"""This package explains and mends syntax errors. It is imported only once a file has one.

`slips` and `indentation` propose small edits, each with the words that explain it. `search` asks
Python's parser which of them make the text valid, and `explanation` writes the student's message.
"""
