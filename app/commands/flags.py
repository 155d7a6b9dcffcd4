"""The flags of `nptot fit` and `nptot watch`, generated from the definitions that Python and HTTP use."""

import argparse
import json
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from app.commands.seeds import by_label, seeds_in_file, typed_seeds
from nptot_core.errors import InputError
from nptot_core.reading.options import ReadOptions
from nptot_core.settings import FitSettings, validated

_GROUPS: dict[type[BaseModel], str] = {ReadOptions: "reading the file", FitSettings: "fit settings"}
_LIST_SUFFIXES = (".txt", ".csv", ".tsv")


def leaf_fields(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting of a definition, by dotted path: `seed`, `vocabulary.max_words`."""
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from leaf_fields(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def flag_name(path: str) -> str:
    return "--" + path.rpartition(".")[2].replace("_", "-")


def _alternatives(annotation: Any) -> list[Any]:
    """The members of a union, less None and any constraints."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _alternatives(get_args(annotation)[0])
    if origin in (None, Literal, dict, list, tuple):
        return [] if annotation is type(None) else [annotation]
    return [member for part in get_args(annotation) for member in _alternatives(part)]


def _comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _entries(text: str, separators: str) -> list[str]:
    """A comma list, in which the name of a file stands for the entries in it."""
    names = [text] if _names_a_file(text) and os.path.exists(text) else _comma_list(text)  # noqa: PTH110
    return [
        entry for name in names for entry in (_read_list(name, separators) if _names_a_file(name) else [name])
    ]


def _names_a_file(name: str) -> bool:
    """A bare word is a word, even if some file is called that."""
    if name.lower().endswith(_LIST_SUFFIXES):
        return True
    # Unlike Path's methods, these do not raise on an entry that is too long to be a file's name.
    return not set(name).isdisjoint("./\\") and os.path.exists(name) and not os.path.isdir(name)  # noqa: PTH110, PTH112


def _seeds(text: str) -> list[tuple[str, str]]:
    try:
        if text.lower().endswith(".json") or _names_a_file(text):
            return seeds_in_file(_read_text(text), Path(text).suffix.lower())
        return typed_seeds(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _read_text(name: str) -> str:
    try:
        return Path(name).expanduser().read_text("utf-8-sig")
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot read the file '{name}': {error.strerror}") from None
    except UnicodeDecodeError:
        raise argparse.ArgumentTypeError(f"'{name}' is not UTF-8 text: save it as that") from None


def _read_list(name: str, separators: str) -> list[str]:
    text = "\n".join(line for line in _read_text(name).splitlines() if not line.startswith("# "))
    entries = [entry for part in re.split(f"[{separators}]", text) if (entry := part.strip(' \t"'))]
    if not entries:
        raise argparse.ArgumentTypeError(f"the file '{name}' is empty")
    return entries


def _argparse_options(model: type[BaseModel], path: str, field: FieldInfo) -> dict[str, Any]:
    """Values stay strings: the definition itself converts and checks them."""
    types = _alternatives(field.annotation)
    summary = (field.description or "").replace("%", "%%")
    if path == "seeds":
        return {"action": "extend", "type": _seeds, "metavar": "'LABEL: A,B'|FILE", "help": summary}
    if any(get_origin(member) in (list, tuple) for member in types):
        if model is ReadOptions:  # a column's name may hold a comma
            return {"action": "append", "metavar": "NAME", "help": summary}
        metavar = "true|false|A,B|FILE" if bool in types else "A,B|FILE"
        # In a file of phrases, a comma is part of the phrase.
        entries = partial(_entries, separators="\n,;\t" if path.endswith("_words") else "\n")
        return {"action": "extend", "type": entries, "metavar": metavar, "help": summary}
    if types == [bool]:
        return {"action": argparse.BooleanOptionalAction, "help": summary}
    if field.default is not None:
        summary += f" Default: {field.default}."
    if all(get_origin(member) is Literal for member in types):
        metavar = "|".join(str(choice) for member in types for choice in get_args(member))
    elif types == [Literal["auto"], bool]:
        metavar = "auto|true|false"
    else:
        metavar = "N" if int in types else "X" if float in types else "TEXT"
    return {"metavar": metavar, "help": summary}


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def add_fit_flags(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [--out MODEL] [--report HTML] [options]"
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="CSV, TSV, JSON, JSON Lines, XLSX, Parquet, gzip or zip."
    )
    parser.add_argument("--out", type=Path, metavar="MODEL", help="Save the model here.")
    parser.add_argument("--report", type=Path, metavar="HTML", help="Write a self-contained web page here.")
    parser.add_argument("--top", type=_count, metavar="N", help="Print only the N largest topics.")
    parser.add_argument("--reduce", type=_count, metavar="N", help="Join like topics until N themes remain.")
    parser.add_argument(
        "--encoder",
        metavar="NAME|FOLDER",
        help="The sentence encoder, or none (NPTOT_ENCODER). Default: one for the file's languages.",
    )
    _add_setting_flags(parser)


def add_watch_flags(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s NAME FILE... [--keep N] [--json] [options]"
    parser.epilog = "Upload options and fit settings apply the first time only. See docs/monitoring.md."
    parser.add_argument("name", metavar="NAME", help="The name of the corpus and its model on the service.")
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="Files to append, or - for standard input."
    )
    parser.add_argument(
        "--url", help="The service (NPTOT_URL). Default: http://127.0.0.1:8000. Its key is NPTOT_API_KEY."
    )
    parser.add_argument(
        "--keep", type=_count, metavar="N", help="Delete all but the N newest models of NAME."
    )
    parser.add_argument("--json", action="store_true", help="Print each change as a line of JSON.")
    parser.add_argument(
        "--state-dir",
        type=Path,
        metavar="DIR",
        help="Where to record what has been printed. Default: ~/.local/state/nptot.",
    )
    _add_setting_flags(parser)


def _add_setting_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quiet", action="store_true", help="Show no progress bar.")
    parser.add_argument(
        "--settings", type=Path, metavar="JSON", help="A file of fit settings. Flags override it."
    )
    for model, title in _GROUPS.items():
        groups: dict[str, argparse._ArgumentGroup] = {}
        for path, field in leaf_fields(model):
            section = path.rpartition(".")[0] or title
            if section not in groups:
                groups[section] = parser.add_argument_group(section)
            groups[section].add_argument(flag_name(path), dest=path, **_argparse_options(model, path, field))


def given_settings(options: argparse.Namespace) -> tuple[ReadOptions, FitSettings]:
    return (
        validated(ReadOptions, given_values(ReadOptions, options)),
        validated(FitSettings, given_values(FitSettings, options, _settings_file(options.settings))),
    )


def _settings_file(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        values = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"'{path}' is not JSON ({error})") from None
    if not isinstance(values, dict):
        raise InputError(f"""'{path}' must hold an object of fit settings, such as {{"detail": "fine"}}""")
    return values


def given_values(
    model: type[BaseModel], options: argparse.Namespace, base: dict[str, Any] | None = None
) -> dict[str, Any]:
    """The flags that were typed, nested as the definition is, laid over `base`."""
    values = dict(base or {})
    for path, field in leaf_fields(model):
        value = getattr(options, path)
        if value is None:
            continue
        if bool in _alternatives(field.annotation) and value in (["true"], ["false"]):
            value = value == ["true"]
        if path == "seeds":
            value = by_label(value)
        section, _, name = path.rpartition(".")
        if not section:
            values[name] = value
        elif isinstance(values.setdefault(section, {}), dict):  # anything else is the definition's to refuse
            values[section] = {**values[section], name: value}
    return values


def spelt_as_flags(message: str) -> str:
    """Name `date_order` as `--date-order` in a message of the library. Quoted text is the user's own."""
    flags = {path: flag_name(path) for model in _GROUPS for path, _ in leaf_fields(model)}
    flags |= {path.rpartition(".")[2]: flag for path, flag in flags.items()}

    def respell(match: re.Match[str]) -> str:
        # `detail` and `seed` are ordinary words too, except where they head a complaint.
        is_setting = "_" in match[0] or "." in match[0] or message.startswith(f"{match[0]}:")
        return flags.get(match[0], match[0]) if is_setting else match[0]

    return re.sub(r"(?<!\w)'[^']*'|\w+(?:\.\w+)?", respell, message)
