"""The tests in a stored assignment are for its students' code, so they are not collected."""

collect_ignore = ["fixtures-3", "imported-1"]
