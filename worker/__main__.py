"""A child of `nptot serve`: `python -m worker QUEUE NAME`."""

import os
import sys
import threading

# Sampling gives way to the API's requests.
_NICENESS = 5


def _die_with_parent() -> None:
    """The parent holds the other end of standard input, which closes however the parent ends."""
    while os.read(0, 1):
        pass
    os._exit(1)


def main() -> None:
    os.nice(_NICENESS)
    threading.Thread(target=_die_with_parent, name="parent", daemon=True).start()

    from app.settings import load_settings
    from worker.main import run

    queue, name = sys.argv[1:]
    run(load_settings(), [queue], name)


if __name__ == "__main__":
    main()
