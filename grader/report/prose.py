"""This module renders a student's Markdown.

Links, remote images and HTML are shown as the text that they are.
"""

import html
import re
import secrets
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from grader.report.sanitise import EMBEDDED_IMAGE, sanitised
from grader.results.marks.embedded import INLINE_PICTURE

_LONGEST = 100_000
_MOST_FORMULAS, _MOST_OPENINGS = 1_000, 300
_OPENING = re.compile(r"\\\[|\\begin\{")
_HARMLESS_TAG = re.compile(r"&lt;(/?(?:sub|sup|br|b|i|u|em|strong|code)) ?/?&gt;", re.IGNORECASE)
_IMAGE_TAG = re.compile(
    r"""<img\s[^<>]{0,300}?src=["']([^"'\s<>()]{1,500})["'][^<>]{0,300}>""", re.I
)
# As in Jupyter, mathematics is lifted out first, or Markdown would take its * and _ for emphasis.
_MATHS = re.compile(
    r"(?P<code>^ {0,3}```.*?(?:^ {0,3}```|\Z)|`[^`\n]{1,1000}`|\\\$)"
    r"|\$\$(?P<block>.{1,5000}?)\$\$"
    r"|\\{1,2}\[(?P<bracketed>.{1,5000}?)\\{1,2}\]"
    r"|(?P<environment>\\begin\{(?P<name>[a-z]{1,20}\*?)\}.{1,5000}?\\end\{(?P=name)\})"
    r"|\$(?P<inline>(?:\\.|[^$\\\n]|\n(?!\s*\n)){1,1000})\$"
    r"|\\{1,2}\((?P<round>.{1,1000}?)\\{1,2}\)",
    re.DOTALL | re.MULTILINE,
)
_LONGEST_FORMULA = 5_000
# A macro can expand without end.
_DEFINES = re.compile(r"\\(def|let|(re)?new(command|environment)|DeclareMathOperator)(?![a-zA-Z])")
_ALIGNED = re.compile(r"\\(begin|end)\{(aligned|align|eqnarray|gather|gathered|multline)\*?\}")
_FUNCTIONS = ("log", "ln", "lg", "exp", "sin", "cos", "tan", "gcd")
_EQUATION = re.compile(r"\\(begin|end)\{(equation|displaymath)\*?\}")


def prose(source: str, attachments: Mapping[str, str] | None = None) -> Markup:
    """Draw a student's Markdown. `attachments` are its pictures, as data: addresses by name."""
    images = {f"attachment:{name}": data for name, data in (attachments or {}).items()}
    tag = f"X{secrets.token_hex(8)}X"
    formulas: list[str] = []

    def lift_image(found: re.Match[str]) -> str:
        name = f"attachment:{tag}-{len(images)}"
        images[name] = found[0]
        return name

    def lift_formula(found: re.Match[str]) -> str:
        if found["code"] or len(formulas) == _MOST_FORMULAS:
            return found[0]
        inline = found["inline"] or found["round"]
        latex = inline or found["block"] or found["bracketed"] or found["environment"]
        drawn = mathml(latex, block=not inline) or f"<code>{escape(found[0])}</code>"
        formulas.append(drawn)
        return f"{tag}{len(formulas) - 1}X"

    source = INLINE_PICTURE.sub(lift_image, source)
    # Each opening that is never closed costs a search.
    if len(source) > _LONGEST or len(_OPENING.findall(source)) > _MOST_OPENINGS:
        return Markup("<pre>{}</pre>").format(source)
    source = _MATHS.sub(lift_formula, _IMAGE_TAG.sub(r"![](\1)", source))
    markup = _markdown().render(source, {"images": images})
    return sanitised(re.sub(rf"{tag}(\d+)X", lambda found: formulas[int(found[1])], markup))


@cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # With no links, an address stays in sight, and a proof's `a[i](n)` keeps its meaning.
    parser.disable(["link", "autolink", "reference"])
    parser.add_render_rule("image", _image)
    parser.add_render_rule("text", _text)
    return parser


def _text(_renderer: object, tokens: Sequence[Token], at: int, *_: Any) -> str:
    return _HARMLESS_TAG.sub(r"<\1>", str(escape(tokens[at].content)))


def _image(_renderer: object, tokens: Sequence[Token], at: int, _: Any, env: Any) -> str:
    address = _markdown().normalizeLinkText(str(tokens[at].attrs.get("src", "")))
    data = env["images"].get(address, "")
    if EMBEDDED_IMAGE.fullmatch(data):
        return str(Markup('<img src="{}" alt="A picture in the answer">').format(data))
    return str(Markup('<span class="withheld">Picture not shown here: {}</span>').format(address))


def mathml(latex: str, block: bool) -> str | None:
    """Return a formula as markup that is yet to be sanitised, or None to show it as typed."""
    if len(latex) > _LONGEST_FORMULA or _DEFINES.search(latex):
        return None
    latex = _ALIGNED.sub(r"\\\1{align*}", _EQUATION.sub("", latex))
    try:
        tree = convert_to_element(latex, display="block" if block else "inline")
        for element in tree.iter():
            # The library leaves entities in the text, and `convert` would unescape markup too.
            element.text = element.text and html.unescape(element.text)
            if element.tag == "mi" and element.text in _FUNCTIONS:
                element.text += "\N{THIN SPACE}"  # Or "log n" would run together.
        return tostring(tree, encoding="unicode")
    except Exception:  # The library has a dozen unrelated exceptions for a slip in a formula.
        return None


def word_changes(before: str, after: str) -> Markup:
    """Return `after`, marking the words that were taken out of `before` and put into it."""
    old, new = (re.findall(r"\w+|\s+|.", text) for text in (before, after))
    parts = []
    for change, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        shape = "{1}" if change == "equal" else "<del>{0}</del><ins>{1}</ins>"
        parts.append(Markup(shape).format("".join(old[i:j]), "".join(new[k:m])))
    return Markup().join(parts)
