"""Starting a new assignment: `create` writes one, from `draft`, `moving` or what is shipped."""
