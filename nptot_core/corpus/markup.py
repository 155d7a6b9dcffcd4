"""What is taken out of a text before it is cut into words: entities, tags and line-end hyphens."""

import html
import re

_ENTITY = re.compile(r"&(?:amp;){0,3}(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,30};|amp\b)")
# A search for the closing tag ends at the next opening one, so that unclosed tags cost linear time.
_HIDDEN = re.compile(
    r"<(?:(script|style)\b(?:(?!<(?:script|style)).)*?</\1\s*>|!--(?:(?!<!--).)*?-->|!\[CDATA\[|[!?][a-z][^<>]*+>)",
    re.IGNORECASE | re.DOTALL,
)
# Only an attribute with a value makes a tag of "<b and c>", which is otherwise mathematics.
_TAG = re.compile(
    r"</?([a-zA-Z][\w:-]*+)(?:\s*+/?>|\s++(?:[\w:-]++\s++){0,2}[\w:-]++=[^\s<>][^<>]*+>|\s++\w++=\"[^<>]*+\Z)"
)
_FORUM_TAG = re.compile(
    r"\[/?(?:b|i|u|url|img|quote|code|color|size|caption)(?:[= ][^\[\]=]*+=?[^\[\]]*+)?\]"
)
_WITHIN_A_LINE = frozenset({"a", "b", "i", "u", "em", "strong", "font", "mark"})
_WITHIN_A_WORD = frozenset({"span", "sub", "sup", "wbr"})  # Mastodon cuts links and hashtags with spans
_SPANS_MEET = re.compile(r"</span><span(?! class=\"(?:invisible|ellipsis|)\")[^<>]*+>")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*+[a-zA-Z]")
_BROKEN_WORD = re.compile(r"[-\xad](?<=[^\W\d_].)[ \t]*+\r?\n[ \t]*+(?=[a-zß-ÿа-я])")
_BLANK_LINE = re.compile(r"\n\s*\n")
_RETWEET = re.compile(r"RT(?<!\wRT):? ?(?=@)")

BREAK = " ¶ "


def plain_text(text: str) -> str:
    """The text as a reader would see it, with BREAK between paragraphs."""
    if "&" in text:
        text = _ENTITY.sub(_entity, text)
    if "<" in text:
        text = _TAG.sub(_tag, _HIDDEN.sub(" ", _SPANS_MEET.sub(" ", text)))
    if "\x1b" in text:
        text = _TERMINAL_COLOUR.sub("", text)
    if "[/" in text:
        text = _FORUM_TAG.sub(" ", text)
    if "\n" in text:
        text = _BLANK_LINE.sub(BREAK, _BROKEN_WORD.sub("", text))
    if "@" in text:
        text = _RETWEET.sub(" ", text)
    return text


def _entity(match: re.Match[str]) -> str:
    return html.unescape(f"&{match[1]}")


def _tag(match: re.Match[str]) -> str:
    name = match[1].lower()
    return " " if name in _WITHIN_A_LINE else "" if name in _WITHIN_A_WORD else BREAK
