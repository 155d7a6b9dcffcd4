"""Users' text on a terminal."""

import sys
import unicodedata

# Overrides and isolates reorder the rest of a line. Joiners stay: Persian and Hindi spelling need them.
_REORDERING = frozenset(map(chr, [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]))


def printable(text: str) -> str:
    """One line in which control characters are spelt out, so that a terminal cannot obey them."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Cs") or character in _REORDERING
        else character
        for character in " ".join(text.splitlines())
    )


def note(line: str) -> None:
    print(printable(line), file=sys.stderr)
