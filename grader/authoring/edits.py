"""The edits are in `grader.mutation.edits`. This goes once nothing imports them from here."""

from grader.mutation.edits import EditableSource, Located, is_remark, slips, spelt, tokens

__all__ = ["EditableSource", "Located", "is_remark", "slips", "spelt", "tokens"]
