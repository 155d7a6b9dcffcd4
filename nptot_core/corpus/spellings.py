"""Forms that are one word: letter variants, and particles that a language writes onto its words."""

from collections import Counter
from collections.abc import Collection, Mapping

from nptot_core.corpus.korean import korean_stems

ARABIC_ARTICLE = "ال"

_VARIANTS = str.maketrans(
    {
        **dict.fromkeys("أإآٱ", "ا"),
        "ی": "ي",
        "ک": "ك",
        "ё": "е",
        "\u0901": "\u0902",
        "\u093c": None,
        "\u200c": None,
    }
)
_HEBREW_PREFIXES = "והבלש"


def fold(word: str) -> str:
    """The word without the distinctions that writers make only some of the time."""
    return word if word.isascii() else word.translate(_VARIANTS)


def find_aliases(counts: Mapping[str, int], languages: Collection[str]) -> dict[str, str]:
    """Map forms to the word that they stand for. A particle comes off only if the corpus bears that out."""
    usual: dict[str, str] = {}
    totals: Counter[str] = Counter()
    foreign = [word for word in counts if not word.isascii()]
    for word in sorted(foreign, key=counts.__getitem__, reverse=True):
        usual.setdefault(fold(word), word)
        totals[fold(word)] += counts[word]

    stems: dict[str, str] = {}
    if "ar" in languages:
        stems |= {word: stem for word in totals if (stem := _arabic_stem(word, totals))}
    if "he" in languages:
        prefixed = (word for word in totals if word[0] in _HEBREW_PREFIXES and len(word) > 3)
        stems |= {word: word[1:] for word in prefixed if totals[word[1:]] > totals[word]}
    if "ko" in languages:
        stems |= korean_stems(counts.keys())

    aliases = {}
    for word in foreign:
        stem = fold(word)
        while stem in stems:
            stem = stems[stem]
        aliases[word] = usual.get(stem, stem)
    if "tr" in languages:
        aliases |= {
            word: word.partition("'")[0] for word in counts if word.find("'") > 1 and word[-3:] != "n't"
        }
    return {word: alias for word, alias in aliases.items() if word != alias}


def _arabic_stem(word: str, counts: Counter[str]) -> str | None:
    # A word that takes the article itself, as "وزير" does, only looks prefixed.
    if ARABIC_ARTICLE + word in counts:
        return None
    if word.startswith("لل") and len(word) > 4 and "ا" + word[1:] in counts:
        return "ا" + word[1:]
    stem = word[1:]
    if len(stem) < 3 or not (word[0] in "وبل" or (word[0] in "فك" and stem.startswith(ARABIC_ARTICLE))):
        return None
    definite = stem.startswith(ARABIC_ARTICLE) and len(stem) > 4
    return stem if counts[stem] > (counts[word] / 4 if definite else counts[word]) else None
