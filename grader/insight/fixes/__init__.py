"""`grader fixes`: the smallest change that makes a failing answer right."""
