"""A model's changes as text, for people or as JSON Lines."""

import json

from app.commands.terminal import printable
from nptot_client import RemoteModel
from nptot_core.table import Row, Table


def as_json_lines(model: RemoteModel, changes: Table) -> str:
    """In ASCII, so that no character of a user's text can act on a terminal."""
    return "".join(json.dumps({"name": model.name, "model_id": model.id, **row}) + "\n" for row in changes)


def for_people(model: RemoteModel, changes: Table) -> str:
    if not len(changes):
        return ""
    added = _counted(changes.meta["n_new_documents"], "new document")
    heading = f"{model.name}: {_counted(len(changes), 'change')} after {added}. {model.url}"
    return "".join(f"{printable(line)}\n" for line in (heading, *map(_line, changes)))


def _line(row: Row) -> str:
    kind = row["kind"].replace("_", " ").capitalize()
    number = row["event_id"] if row["event_id"] is not None else row["topic_id"]
    facts = []
    if row["time"] is not None:
        time = str(row["time"]).removesuffix("T00:00:00Z")
        facts.append(f"last heard {time}" if row["kind"] == "silent_source" else f"from {time}")
    facts += [_counted(row[f"n_{noun}s"], noun) for noun in ("document", "source") if row[f"n_{noun}s"]]
    if row["recurring"]:
        facts.append("recurring")
    title = kind if number is None else f"{kind} {number}"
    return f"  {title}: {row['text']}" + (f" ({', '.join(facts)})" if facts else "")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
