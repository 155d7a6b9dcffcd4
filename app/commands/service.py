"""`nptot serve`, `api`, `worker` and `migrate`."""

import argparse

from pydantic import ValidationError

from app.settings import Settings
from nptot_core.errors import InputError
from nptot_core.settings import describe_mistake


def _settings(options: argparse.Namespace) -> Settings:
    try:
        return Settings() if options.data_dir is None else Settings(data_dir=options.data_dir)
    except ValidationError as error:
        # Never the error's own text, which repeats the value: that may be a key or a password.
        mistakes = (
            {**mistake, "loc": [f"NPTOT_{name}".upper() for name in mistake["loc"][:1]]}
            for mistake in error.errors()
        )
        raise InputError("; ".join(map(describe_mistake, mistakes))) from None


def serve(options: argparse.Namespace) -> None:
    from app.serve import serve as supervise

    settings = _settings(options)

    def on_ready(url: str) -> None:
        print(f"nptot is ready. Open {url}", flush=True)

    supervise(settings, options.host, options.port, on_ready)


def api(options: argparse.Namespace) -> None:
    from app.api import run

    run(_settings(options), options.host, options.port)


def worker(options: argparse.Namespace) -> None:
    from worker.main import run

    run(_settings(options), [options.queue] if options.queue else ["ingest", "fit"])


def migrate(options: argparse.Namespace) -> None:
    from app.store.migrate import migrate as upgrade

    upgrade(_settings(options))
    print("The database is up to date.")
