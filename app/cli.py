"""The `nptot` command. Each subcommand imports what it needs when it runs, so that `--help` is instant."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from app.commands.terminal import printable
from nptot_core import __version__
from nptot_core.errors import InputError

INTERRUPTED = 130  # what a shell reports for Ctrl-C
PIPE_CLOSED = 141
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"nptot: {printable(message)} (see `{self.prog} --help`)\n")


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"'{text}' is not a port: give a number from 0 to 65535")
    return int(text)


def build_parser(*, with_fit_flags: bool = True) -> argparse.ArgumentParser:
    """The whole command line. The flags of `fit` and `watch` import pydantic, so they are optional."""
    parser = _Parser(
        prog="nptot",
        description="What a collection of dated texts is about, and when each theme rose and fell.",
        epilog="Start with `nptot serve --demo`, or `nptot fit FILE`.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"nptot {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        subparser.set_defaults(module=module, parser=subparser)
        return subparser

    serve = command("serve", "service", "Run the dashboard, API and workers, on SQLite by default.")
    fit = command("fit", "fit", "Fit a file and print its topics. Needs no server.")
    watch = command("watch", "watch", "Append files on a service, update their model and print what changed.")
    fetch = command("fetch-encoders", "encoders", "Download the sentence encoders ahead of the first fit.")
    api = command("api", "service", "Run the API and dashboard alone, for production.")
    worker = command("worker", "service", "Run a worker alone, for production.")
    migrate = command("migrate", "service", "Create or upgrade the database's tables.")

    for listener in (serve, api):
        listener.add_argument(
            "--host", default="127.0.0.1", help="Address to listen on. Any but loopback needs NPTOT_API_KEYS."
        )
        listener.add_argument("--port", type=_port, default=8000, help="Port to listen on (default: 8000).")
    for part in (serve, api, worker, migrate):
        part.add_argument(
            "--data-dir", type=Path, metavar="DIR", help="Where SQLite keeps its files (NPTOT_DATA_DIR)."
        )
        part.epilog = "Other settings are NPTOT_ environment variables: see docs/operations.md."
    for part in (serve, api, worker):
        part.add_argument(
            "--encoder", metavar="NAME|FOLDER", help="The sentence encoder, or none (NPTOT_ENCODER)."
        )
    fetch.add_argument(
        "names", nargs="*", metavar="NAME", help="Names on the hub. Default: NPTOT_ENCODER, or both defaults."
    )
    fetch.add_argument("--to", type=Path, metavar="DIR", help="Also copy each into a folder of its own here.")
    serve.add_argument(
        "--demo", action="store_true", help="Fit the State of the Union addresses once, as 'sotu'."
    )
    worker.add_argument(
        "--queue", choices=["ingest", "fit"], help="Take jobs from this queue only (default: both)."
    )
    if with_fit_flags:
        from app.commands.flags import add_fit_flags, add_watch_flags

        add_fit_flags(fit)
        add_watch_flags(watch)
    return parser


def _run(arguments: Sequence[str]) -> int:
    parser = build_parser(with_fit_flags=not {"fit", "watch"}.isdisjoint(arguments[:1]))
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        getattr(options, "parser", parser).error(_describe_unknown(unknown[0], options))
    if options.command is None:
        parser.print_help()
        return 0
    command = getattr(import_module(f"app.commands.{options.module}"), options.command.replace("-", "_"))
    status: int | None = command(options)
    sys.stdout.flush()
    return status or 0


def _describe_unknown(argument: str, options: argparse.Namespace) -> str:
    from difflib import get_close_matches

    if not argument.startswith("-"):
        return f"unexpected argument '{argument}'"
    flag = argument.partition("=")[0]
    known = [f"--{name.rpartition('.')[2].replace('_', '-')}" for name in vars(options)]
    close = get_close_matches(flag, known, n=1, cutoff=0.7)
    return f"unknown option {flag}" + (f"; did you mean {close[0]}?" if close else "")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A mistake is one line on standard error."""
    if arguments is None and sys.argv[1:2] == ["fit"]:
        # What imports make stays for good, and searching it for cycles is a fifth of a small fit's time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except BrokenPipeError:
        # As in `nptot fit FILE | head`. Python flushes once more as it exits, so give that a sink.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str, status: int = 1) -> int:
    print(f"nptot: {printable(message)}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
