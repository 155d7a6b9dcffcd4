"""One self-contained HTML file about a model: the dashboard's own views, over answers stored in the file."""

import base64
import gzip
import hashlib
import html
import json
import os
import posixpath
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.dashboard.assets import STATIC, chart_library

if TYPE_CHECKING:
    from nptot_core.model import Model


TOPIC_WORDS = 15
EVENTS = 200
MODEL_FACTS = ("n_documents", "n_time_components", "time_range", "sweeps", "converged", "software_version")
ENTRY_MODULE = "report.js"
RELATIVE_IMPORT = re.compile(r'(?<=from ")\.[^"]+(?=";)')


def write_report(model: "Model", path: str | os.PathLike[str], title: str | None = None) -> None:
    """Write the overview, topics, events and scores of a model. The file holds no document's text."""
    path = Path(path)
    title = title or path.stem
    scripts = {
        'type="importmap"': json.dumps({"imports": _module_addresses()}),
        "": chart_library().read_text(encoding="utf-8"),
        'type="module"': f'import "nptot/{ENTRY_MODULE}";',
    }
    hashes = " ".join(f"'sha256-{_base64(hashlib.sha256(s.encode()).digest())}'" for s in scripts.values())
    policy = f"default-src 'none'; script-src data: {hashes}; style-src 'unsafe-inline'; img-src data: blob:"
    styles = "".join(sheet.read_text(encoding="utf-8") for sheet in sorted(STATIC.glob("styles/*.css")))
    # Base64 holds no character that means anything in HTML, whatever the topics' words are.
    answers = _base64(gzip.compress(json.dumps(_answers(model, title), allow_nan=False).encode(), 6, mtime=0))
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{html.escape(title)}</title>",
        f'<link rel="icon" href="data:image/svg+xml;base64,{_base64((STATIC / "icon.svg").read_bytes())}">',
        f"<style>{styles}</style>",
        f'<script type="application/gzip" id="answers">{answers}</script>',
        *(f"<script {attributes}>{script}</script>" for attributes, script in scripts.items()),
        "</head><body><noscript>This report needs JavaScript.</noscript></body></html>",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")


def _answers(model: "Model", title: str) -> dict[str, Any]:
    """What the views would ask the API, under the same names."""
    model = model.with_texts(None)
    dated = model.time_range is not None
    topics = [model.topic(topic_id, words=TOPIC_WORDS) for topic_id in model.topics(words=1)["topic_id"]]
    tables = {"curves": model.curves(), "trends": model.trends()} if dated else {}
    return {
        "model": {
            "name": title,
            "timezone": model.axis.timezone,
            "settings": model.settings.model_dump(mode="json"),
            "meaning": model.meaning,
            "warnings": [asdict(warning) for warning in model.warnings],
            **{name: getattr(model, name) for name in MODEL_FACTS},
        },
        "topics": topics,
        "events": _events(model) if dated else None,
        "evaluation": model.evaluation(),
        **{question: {**table.meta, "items": table.rows()} for question, table in tables.items()},
    }


def _events(model: "Model") -> dict[str, Any]:
    """The strongest events first, each with its curve."""
    events = model.events(top=EVENTS)
    return {**events.meta, "items": [model.event(event_id) for event_id in events["event_id"]]}


def _module_addresses() -> dict[str, str]:
    """An import map of the entry module and all that it imports, each as a data address.

    A module at a data address has no folder, so its relative imports become names in the map.
    """
    addresses: dict[str, str] = {}

    def include(module: str) -> str:
        name = f"nptot/{module}"
        if name not in addresses:
            addresses[name] = ""
            source = RELATIVE_IMPORT.sub(
                lambda found: include(posixpath.normpath(f"{module}/../{found[0]}")),
                (STATIC / module).read_text(encoding="utf-8"),
            )
            addresses[name] = f"data:text/javascript;base64,{_base64(source.encode())}"
        return name

    include(ENTRY_MODULE)
    return addresses


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
