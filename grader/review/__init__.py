"""This package is the local web app in which people mark, which `grader review` starts."""
