"""Starting a new assignment."""

from grader.authoring.scaffold.create import Created, create_example, create_from, create_template

__all__ = ["Created", "create_example", "create_from", "create_template"]
