"""LaTeX as MathML, which browsers draw with no script."""

import html
import re
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

_LONGEST = 5_000
# A macro can expand without end.
_DEFINES = re.compile(r"\\(def|let|(re)?new(command|environment)|DeclareMathOperator)(?![a-zA-Z])")
_ALIGNED = re.compile(r"\\(begin|end)\{(aligned|align|eqnarray|gather|gathered|multline)\*?\}")
_FUNCTIONS = ("log", "ln", "lg", "exp", "sin", "cos", "tan", "gcd")
_EQUATION = re.compile(r"\\(begin|end)\{(equation|displaymath)\*?\}")


def mathml(latex: str, block: bool) -> str | None:
    """Markup that is yet to be sanitised, or None if the formula is better shown as typed."""
    if len(latex) > _LONGEST or _DEFINES.search(latex):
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
