"""`nptot fit`: from a file to a table of topics, with no server."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from app.commands.flags import given_settings, spelt_as_flags
from app.commands.terminal import note
from nptot_core.errors import InputError
from nptot_core.vectors.catalogue import NO_ENCODER

if TYPE_CHECKING:
    from nptot_core import Corpus, Model
    from nptot_core.fitting import Progress


def fit(options: argparse.Namespace) -> None:
    try:
        _fit(options)
    except InputError as error:
        raise InputError(spelt_as_flags(str(error))) from None


def _fit(options: argparse.Namespace) -> None:
    reading, settings = given_settings(options)
    encoder = options.encoder or os.environ.get("NPTOT_ENCODER") or None
    _check_paths(options)
    if options.reduce and options.reduce <= len(settings.seeds):
        raise InputError(f"--reduce leaves the {len(settings.seeds)} seeded topics alone, so it must be more")

    # Only now, so that a mistake is reported before Numba and SciPy have loaded.
    from app.commands.topic_table import print_topics
    from nptot_core import Corpus, fitting
    from nptot_core.progress import progress_bar

    shown = False if options.quiet else None
    with progress_bar("Reading", shown) as report:
        corpus = Corpus.from_file(
            options.file,
            keep_texts=settings.meaning is not False and encoder != NO_ENCODER,
            on_progress=lambda fraction: report(fraction, ""),
            **reading.model_dump(exclude_none=True),
        )
    _describe_corpus(corpus)
    with progress_bar("Fitting", shown) as report:
        report(0, "starting (a first fit compiles)")
        model = fitting.fit(
            corpus,
            on_progress=lambda now: report(now.fraction, _describe_progress(now)),
            encoder=encoder,
            **settings.model_dump(exclude_unset=True),
        )

    if options.reduce:
        model.reduce(min(options.reduce, model.n_topics))

    # Files first: a closed pipe must not cost the fit.
    if options.out:
        model.save(options.out)
    if options.report:
        from app.dashboard.report import write_report

        write_report(model, options.report, title=options.file.name)
    print_topics(model, options.top)
    sys.stdout.flush()
    _describe_model(model, corpus)
    for what, path in (("model", options.out), ("report", options.report)):
        if path:
            note(f"Saved the {what} as {path}")


def _check_paths(options: argparse.Namespace) -> None:
    """Refuse now what would otherwise fail, or destroy a file, after the whole fit."""
    if not options.file.exists():
        raise InputError(f"there is no file '{options.file}'")
    if options.file.is_dir():
        raise InputError(f"'{options.file}' is a folder: give one file, such as a zip of that folder")
    taken = [path for path in (options.file, options.settings) if path]
    for flag, path in (("--out", options.out), ("--report", options.report)):
        if path is None:
            continue
        if any(_same_file(path, other) for other in taken):
            raise InputError(f"{flag} would overwrite '{path}', which this command uses: choose another name")
        if path.is_dir():
            raise InputError(f"{flag} '{path}' is a folder: give a file name")
        if not path.parent.is_dir():
            raise InputError(f"{flag}: there is no folder '{path.parent}'")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{flag}: no permission to write '{path}'")
        taken.append(path)


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _describe_progress(now: "Progress") -> str:
    if now.stage == "sampling":
        chain = f"chain {now.chain + 1}, " if now.chain else ""
        return f"{chain}sweep {now.sweep}, {now.n_topics} topics"
    return "encoding the texts" if now.stage == "encoding" else "fetching the sentence encoder"


def _describe_corpus(corpus: "Corpus") -> None:
    layout = corpus.detected
    text = ", ".join(f"'{name}'" for name in layout["text_columns"] or [layout["tokens_column"]])
    dates = f"dates from '{layout['time_column']}'" if layout["time_column"] else "no dates"
    undated = f" ({corpus.n_undated:,} undated)" if corpus.n_undated and layout["time_column"] else ""
    note(f"Read {corpus.n_documents:,} documents{undated}: text from {text}, {dates}.")
    if corpus.n_skipped:
        first = corpus.skipped[0]
        note(f"Skipped {corpus.n_skipped:,} of the rows. The first is row {first.row}: {first.reason}")
    for notice in corpus.warnings:
        note(f"Warning: {spelt_as_flags(notice.detail)}")


def _describe_model(model: "Model", corpus: "Corpus") -> None:
    perplexity = model.evaluation()["perplexity"]
    score = "" if perplexity is None else f"; held-out perplexity {perplexity:,.0f}"
    note(f"{model.n_topics} topics after {model.sweeps} sweeps{score}.")
    if meaning := model.meaning:
        source = meaning["encoder"] or "the file's own vectors"
        note(f"The meaning of {meaning['n_documents']:,} documents came from {source}.")
    for notice in model.warnings:
        if notice not in corpus.warnings:
            note(f"Warning: {spelt_as_flags(notice.detail)}")
