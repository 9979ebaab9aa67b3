"""Keeping a user's text mere text, in a spreadsheet and in a terminal."""

import re

_FORMULA = re.compile(r"(?![-+][\d.,]*(e[-+]?\d+)?\Z)(\s*[=+\-@]|[\t\r\n])", re.IGNORECASE)


def spreadsheet_text(cell: str) -> str:
    """A quote before whatever a spreadsheet would run as a formula. Numbers such as -1 stay as they are."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def printable(text: str) -> str:
    """With its control characters spelt out, so that none of it steers the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
