"""Seeds as people type them after `--seeds`, or keep them in a file, read as pairs of label and words."""

import csv
import json
import re

from nptot_core.entries import terms_of
from nptot_core.errors import InputError

_EXAMPLE = "'Immigration: immigra*, border'"
_HEADINGS = ("topic", "label")


def typed_seeds(text: str) -> list[tuple[str, str]]:
    """A line or a semicolon ends a topic. A JSON object is read as in `POST /v1/models`."""
    if text.lstrip().startswith("{"):
        return _from_json(text)
    seeds: list[tuple[str, str]] = []
    for line in text.splitlines():
        label = None
        for part in () if line.startswith("# ") else filter(str.strip, re.split("[;；]", line)):
            *labels, words = re.split("[:：=]", part)
            if len(labels) > 1:
                raise InputError(f"'{part[:80]}' has two labels: put a semicolon between topics")
            if (label := labels[0] if labels else label) is None:
                raise InputError(f"'{part[:80]}' is neither a file nor a label and words, as in {_EXAMPLE}")
            seeds.append((label, words))
    return _some(seeds)


def seeds_in_file(text: str, suffix: str) -> list[tuple[str, str]]:
    if suffix == ".json":
        return _from_json(text)
    return _from_table(text) if suffix in (".csv", ".tsv") else typed_seeds(text)


def by_label(seeds: list[tuple[str, str]]) -> dict[str, list[str]]:
    """A label that is given again adds its words."""
    joined: dict[str, list[str]] = {}
    for label, words in seeds:
        joined.setdefault(label.strip(), []).append(words)
    return joined


def _from_json(text: str) -> list[tuple[str, str]]:
    try:
        seeds = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the seeds are not JSON ({error})") from None
    if not isinstance(seeds, dict):
        raise InputError('the seeds must be an object, such as {"Immigration": ["immigra*", "border"]}')
    return _some([(label, term) for label, words in seeds.items() for term in terms_of(words, f"'{label}'")])


def _from_table(text: str) -> list[tuple[str, str]]:
    """The heading is required, since a table with a column for each topic would otherwise be misread."""
    heading = re.match(rf'"?(?:{"|".join(_HEADINGS)})"?([,;\t])', text, re.IGNORECASE)
    if heading is None:
        raise InputError(
            "a table of seeds needs the heading 'topic,words', then a label and words in each row"
        )
    try:
        rows = [
            row for row in csv.reader(text.splitlines(True), delimiter=heading[1]) if "".join(row).strip()
        ]
    except csv.Error as error:
        raise InputError(f"the table of seeds cannot be read ({error})") from None
    return _some([(label, ",".join(words)) for label, *words in rows[1:]])


def _some(seeds: list[tuple[str, str]]) -> list[tuple[str, str]]:
    if not seeds:
        raise InputError(f"there are no seeds: give a label and words, as in {_EXAMPLE}")
    return seeds
