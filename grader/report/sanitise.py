"""This module cleans any HTML that holds a student's markup, by a short list of what may stay."""

import re

import nh3
from markupsafe import Markup

_TEXT = (
    "b blockquote br caption code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img li ol p "
    "pre s section small span strong sub summary sup table tbody td tfoot th thead tr u ul"
)
_MATHS = (
    "math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub "
    "msubsup msup mtable mtd mtext mtr munder munderover"
)
_MATHS_ATTRIBUTES = (
    "accent columnalign display displaystyle fence form largeop linethickness mathvariant "
    "movablelimits notation scriptlevel separator stretchy width"
)
_ATTRIBUTES = {
    **{tag: set(_MATHS_ATTRIBUTES.split()) for tag in _MATHS.split()},
    "img": {"src", "alt"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
# An SVG drawn by <img> can neither run a script nor load anything.
EMBEDDED_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[\w+/=\s]*")


def sanitised(markup: str, own_classes: bool = True) -> Markup:
    """Take out of some HTML all that could run or load.

    Without `own_classes`, the markup is the student's, and may not borrow the page's looks.
    """
    return Markup(
        nh3.clean(
            markup,
            tags={*_TEXT.split(), *_MATHS.split()},
            attributes={**_ATTRIBUTES, "*": {"class"} if own_classes else set()},
            attribute_filter=_embedded_only,
            url_schemes={"data"},
            link_rel=None,
        )
    )


def _embedded_only(tag: str, attribute: str, value: str) -> str | None:
    return None if attribute == "src" and not EMBEDDED_IMAGE.fullmatch(value) else value
