"""`nptot serve`, `api`, `worker` and `migrate`."""

import argparse
import sys
import threading

from app.settings import Settings, load_settings
from nptot_core.errors import InputError
from nptot_core.vectors.catalogue import NO_ENCODER
from nptot_core.vectors.fetching import HUB_NAME, find_files


def _settings(options: argparse.Namespace) -> Settings:
    """A mistyped folder stops the start, and not every fit. The hub is asked only when a fit needs it."""
    settings = load_settings(data_dir=options.data_dir, encoder=options.encoder)
    if settings.encoder and settings.encoder != NO_ENCODER and not HUB_NAME.fullmatch(settings.encoder):
        try:
            find_files(settings.encoder)
        except InputError as error:
            raise InputError(f"NPTOT_ENCODER or --encoder: {error}") from None
    return settings


def _reachable(url: str) -> str:
    """A server that listens on every address is opened on loopback."""
    return url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")


def serve(options: argparse.Namespace) -> None:
    from app import demo
    from app.serve import serve as supervise

    settings = _settings(options)
    if sys.stderr.isatty():
        # A person wants the address to stay on the screen, not a line of JSON for each request.
        calm = {"log_level": "warning", "log_format": "text"}
        unset = calm.keys() - settings.model_fields_set
        settings = settings.model_copy(update={name: calm[name] for name in unset})
    if options.demo:
        demo.require_data()

    def on_ready(url: str) -> None:
        print(f"nptot is ready at {_reachable(url)}", flush=True)
        if options.demo:
            key = settings.api_keys[0].get_secret_value() if settings.api_keys else None
            threading.Thread(target=demo.load, args=(_reachable(url), key), name="demo", daemon=True).start()

    supervise(settings, options.host, options.port, on_ready)


def api(options: argparse.Namespace) -> None:
    from app.api import run

    run(_settings(options), options.host, options.port)


def worker(options: argparse.Namespace) -> None:
    from app.store.submissions import QUEUES
    from worker.main import run

    run(_settings(options), [options.queue] if options.queue else QUEUES)


def migrate(options: argparse.Namespace) -> None:
    from app.store.migrate import migrate as upgrade

    upgrade(load_settings(data_dir=options.data_dir))
    print("The database is up to date.")
