"""This module writes the few parts of SVG that pictures need. A student's words stay text."""

import math
import re
import struct
import zlib
from base64 import b64encode
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement

from grader.channels.figures.model import Place
from grader.common.text import one_line

INK = "#333"
_COLOUR = re.compile(r"#[0-9a-f]{3}(?:[0-9a-f]{3})?|[a-z]+")


def add(parent: Element, tag: str, **attributes: object) -> Element:
    """Add a child element. An underscore in an attribute's name stands for a hyphen."""
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    return SubElement(parent, tag, named)


def write(
    parent: Element, x: float, y: float, text: str, room: int = 60, turn: int = 0, **style: object
) -> None:
    """Write at most `room` characters, centred on a place unless `style` says otherwise."""
    placing = f"translate({x:.1f} {y:.1f})" + (f" rotate({turn})" if turn else "")
    style = {"text_anchor": "middle", "fill": INK, "stroke": "none", **style}
    shown = text if len(text) <= room else f"{text[: room - 1]}…"
    add(parent, "text", transform=placing, **style).text = one_line(shown)


def safe_colour(colour: str, otherwise: str = INK) -> str:
    """Return a colour that is safe in SVG. Of a Tk name such as "green3", only the word is kept."""
    found = _COLOUR.match(colour)
    return found[0] if found else otherwise


def path_through(runs: Iterable[Sequence[Place]]) -> str:
    """Return the `d` of a path. A run of one place shows as a dot, if line ends are round."""
    moves = ("M" + " ".join(f"{x:g},{y:g}" for x, y in run) for run in runs if run)
    return "".join(move if " " in move else f"{move}h0" for move in moves)


def thinned_dots(dots: Iterable[Place], most: int) -> list[Place]:
    """Keep one dot in each square of a grid that is just coarse enough."""
    kept, side = list(dict.fromkeys(dots)), 1.0
    while len(kept) > most:
        kept = list({(x // side, y // side): (x, y) for x, y in kept}.values())
        side *= 1.5
    return kept


def thinned_run(run: list[Place], most: int) -> list[Place]:
    """Keep the lowest and highest place of each stretch, so that no peak is lost."""
    if len(run) <= most:
        return run
    length = math.ceil(2 * len(run) / most)
    kept = {0, len(run) - 1}
    for start in range(0, len(run), length):
        stretch = range(start, min(start + length, len(run)))
        kept.update(end(stretch, key=lambda index: run[index][1]) for end in (min, max))
    return [run[index] for index in sorted(kept)]


def png_address(pixels: bytes, row_length: int) -> str:
    """Return a `data:` address for an image of three bytes a pixel."""

    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    rows = [pixels[at : at + 3 * row_length] for at in range(0, len(pixels), 3 * row_length)]
    header = b"IHDR" + struct.pack(">IIBBBBB", row_length, len(rows), 8, 2, 0, 0, 0)
    data = b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows))
    png = b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(data) + chunk(b"IEND")
    return "data:image/png;base64," + b64encode(png).decode()
