"""`grader review`: the local web app in which people mark."""
