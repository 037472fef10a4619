"""The grader's messages as HTML. They are plain text but for `code`."""

import re

from markupsafe import Markup


def code_spans(message: str) -> Markup:
    parts = re.split(r"`([^`\n]+)`", message)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )
