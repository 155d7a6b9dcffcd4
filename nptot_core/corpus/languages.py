from nptot_core.corpus.tokens import Tokens


def named_languages(option: str | None) -> list[str]:
    return option.split(",") if option else []


def detect_languages(sample: Tokens, words: list[str]) -> list[str]:
    return []
