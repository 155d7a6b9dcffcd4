"""`nptot fetch-encoders`: download sentence encoders ahead of the first fit."""

import argparse
import os
import shutil
from pathlib import Path

from app.commands.terminal import note, printable
from nptot_core.progress import progress_bar
from nptot_core.vectors.catalogue import DEFAULTS, NO_ENCODER
from nptot_core.vectors.fetching import GRAPHS, TOKENIZER, EncoderFiles, EncoderUnavailableError, find_files
from nptot_core.vectors.sentence_encoder import SentenceEncoder


def fetch_encoders(options: argparse.Namespace) -> int:
    """Print each encoder's folder. One that cannot be had does not stop the others."""
    chosen = os.environ.get("NPTOT_ENCODER")
    status = 0
    for name in options.names or ([chosen] if chosen else DEFAULTS):
        if name == NO_ENCODER:
            continue
        try:
            files = _fetch(name)
        except EncoderUnavailableError as error:
            note(f"nptot: {error}")
            status = 1
        else:
            folder = _copy(files, options.to) if options.to else files.tokenizer.parent
            print(printable(str(folder)), flush=True)
    return status


def _fetch(name: str) -> EncoderFiles:
    with progress_bar("Fetching") as report:
        files = find_files(name, lambda fraction: report(fraction, printable(name)))
    SentenceEncoder(files)  # so that a damaged one is found now, while the hub is in reach
    return files


def _copy(files: EncoderFiles, parent: Path) -> Path:
    """The hub's cache holds links, which would not survive being carried to another machine."""
    folder = parent / files.name.rpartition("/")[2]
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(files.tokenizer, folder / TOKENIZER)
    shutil.copyfile(files.graph, folder / GRAPHS[-1])
    return folder
