"""Results kept on disk, so that an interrupted run goes on where it stopped."""

import hashlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any

Result = dict[str, Any]


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def result(self, name: str, key: object, compute: Callable[[], Result]) -> Result:
        """The stored result for this key, computed first if there is none."""
        digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:16]
        path = self.folder / f"{digest}.json"
        if not path.exists():
            began = process_time()
            unfinished = path.with_suffix(".part")
            unfinished.write_text(json.dumps(compute()))
            unfinished.replace(path)
            print(f"{name}: {process_time() - began:.1f} s", file=sys.stderr)
        stored: Result = json.loads(path.read_text())
        return stored
