"""`grader fixes`: finding a small change that makes a failing answer right.

`answers` goes through a class. For each failing answer, `repairs` first makes the code run, and
`search` then tries edits on the `bench`. The edits come from `mends`, which draws on right answers
through `phrases` and `wording`, and from `alignment`. `progress` says which edits help, and
`ownership` says which results are still the student's own work.
"""
