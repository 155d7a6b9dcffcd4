"""Refusing a JSON body by its counts, before each part becomes an object and each wrong key an error."""

import numpy as np

from app.api.problems import ProblemError

_UNMARKED = bytes(set(range(256)) - set(b'"[]{}:,'))
_MARKS_A_STEP = 2**18


def check_counts(body: bytes, most_items: int, most_parts: int) -> None:
    """Items are those of the lists directly in the body. Parts are keys, objects and lists at any depth."""
    marks = body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _UNMARKED)
    quotes = depth = parts = 0
    # Each comma starts one more key or item.
    keys = items = 1
    for low in range(0, len(marks), _MARKS_A_STEP):
        step = np.frombuffer(marks[low : low + _MARKS_A_STEP], np.uint8)
        is_quote = step == ord('"')
        bare = step[(quotes + is_quote.cumsum()) % 2 == 0]
        opens, closes = np.isin(bare, list(b"[{")), np.isin(bare, list(b"]}"))
        comma_depths = (depth + opens.cumsum() - closes.cumsum())[bare == ord(",")]
        quotes += int(is_quote.sum())
        depth += int(opens.sum() - closes.sum())
        parts += int(opens.sum() + (bare == ord(":")).sum())
        keys += int((comma_depths == 1).sum())
        items += int((comma_depths == 2).sum())
        if parts > most_parts or keys > most_items:
            limit = most_parts if parts > most_parts else most_items
            raise ProblemError(
                422, f"the body has more than {limit:,} keys, objects or lists: send only what /docs shows"
            )
        if items > most_items:
            raise ProblemError(
                422, f"a list in the body should have at most {most_items:,} items: send it in parts"
            )
