"""This module reads printed or written text as a person would: its lines, and its numbers."""

import re
import unicodedata
from decimal import Decimal

_NUMBER = re.compile(
    r"((?:(?<![\w.])-)?(?:\d+\.\d+|\d+|(?<![\w.])\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?)"
)
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_MINUS_BEFORE_CURRENCY = re.compile(r"-([$£€¥₹])(?=\.?\d)")
_TYPOGRAPHIC_MINUS = re.compile(r"−(?=[$£€¥₹]?\.?\d)")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_DIGITS_OF_A_FLOAT_IN_FULL = 12


def as_seen(text: str) -> str:
    """Remove colour codes, and write each negative number in one way: `-$5` becomes `$-5`."""
    text = unicodedata.normalize("NFC", text)
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub("", text)
    return _MINUS_BEFORE_CURRENCY.sub(r"\1-", _TYPOGRAPHIC_MINUS.sub("-", text))


def look_alike(expected: str, given: str) -> str:
    """Name the first character in which two texts differ, if the eye could miss the difference."""
    for wanted, found in zip(expected, given, strict=False):
        if wanted != found:
            if (wanted + found).isascii():
                return ""
            return (
                f"Yours has {_name_character(found)} where {_name_character(wanted)} is expected."
            )
    return ""


def _name_character(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, '(no name)').lower()}"


def lines_of(text: str) -> list[str]:
    """Return the lines, without trailing spaces and without empty lines at the end."""
    return [line.rstrip() for line in text.rstrip().split("\n")] if text.strip() else []


def numbers_of(text: str) -> list[Decimal | float]:
    """Return the numbers in a text. Each is exact, unless it is a float written out in full."""
    numerals = _NUMBER.findall(text)
    return [float(word) if is_float_in_full(word) else Decimal(word) for word in numerals]


def without_grouping(text: str) -> str:
    """Take the commas out of numbers such as 1,234."""
    return _GROUPED.sub(lambda found: found[0].replace(",", ""), text)


def split_at_numbers(text: str) -> list[str]:
    """Split a text so that its numbers stand at the odd places."""
    return _NUMBER.split(text)


def is_float_in_full(numeral: str) -> bool:
    """Return whether a number has so many digits that its last ones are only rounding."""
    return "." in numeral and sum(map(str.isdigit, numeral)) >= _DIGITS_OF_A_FLOAT_IN_FULL


def number_value(numeral: str) -> int | float:
    # Python refuses to read an integer of over 4300 digits from text, but not from a Decimal.
    return int(Decimal(numeral)) if numeral.lstrip("-").isdigit() else float(numeral)
