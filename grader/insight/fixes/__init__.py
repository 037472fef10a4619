"""This package, behind `grader fixes`, finds a small change that makes a failing answer right.

`answers` goes through a class, and gives each failing answer to its question's `finder`. There
`repairs` makes the code run, `search` tries edits on the `bench`, and grading proves the result.

`ranking` lists the edits. They come from `alignment` and from `mends`, which draws on right answers
through `phrases` and `wording`. `progress` says which edits help, and `ownership` says which
results are still the student's own work.
"""
