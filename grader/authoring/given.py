"""How an instructor marks code that students are meant to be given."""

import re
from collections.abc import Sequence

_MARK = re.compile(r"#\s*given\s*$", re.IGNORECASE)


def is_marked_given(lines: Sequence[str], line: int) -> bool:
    """Return whether `# given` ends this line (counted from 1), or stands alone just above it."""
    above = lines[line - 2].strip() if line > 1 else ""
    return bool(_MARK.search(lines[line - 1]) or _MARK.match(above))
