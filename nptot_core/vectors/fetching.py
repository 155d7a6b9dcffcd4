"""Finding an encoder's files: in a folder, in the hub's cache, or on the hub. Nothing but names is sent."""

import re
import threading
import time
from collections.abc import Callable, Container
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from nptot_core.errors import InputError
from nptot_core.vectors.catalogue import DEFAULTS, NO_ENCODER, Published

Outcome = TypeVar("Outcome")
OnFetch = Callable[[float], None]

TOKENIZER = "tokenizer.json"
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")

HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>[\w.-]+))?")
_SECONDS_TO_ANSWER = 5.0
_SECONDS_STALLED = 30.0  # the hub's client writes several megabytes at a time
_SECONDS_BETWEEN_REPORTS = 0.2
_SECONDS_BEFORE_ASKING_AGAIN = 60.0

# When and why each fetch last failed, so that a server without a network does not wait on every request.
_failures: dict[Published, tuple[float, str]] = {}


class EncoderUnavailableError(InputError):
    """A sentence encoder cannot be fetched or read."""


class EncoderNameError(EncoderUnavailableError):
    """What was named is no encoder."""


class EncoderFiles(NamedTuple):
    name: str  # on the hub, or a folder's own name
    revision: str | None
    tokenizer: Path
    graph: Path


def find_files(encoder: str, on_fetch: OnFetch | None = None) -> EncoderFiles:
    """`encoder` is a folder, `owner/name` or `owner/name@revision`. `on_fetch` gets the fraction fetched."""
    if encoder == NO_ENCODER:
        raise EncoderUnavailableError(f"Encoding is turned off, as the encoder is '{NO_ENCODER}'.")
    folder = Path(encoder).expanduser()
    if encoder not in DEFAULTS and folder.is_dir():
        graph = _best_graph([name for name in GRAPHS if (folder / name).is_file()])
        if graph is None or not (folder / TOKENIZER).is_file():
            raise EncoderNameError(
                f"The encoder's folder '{encoder}' must hold {TOKENIZER} and one of {', '.join(GRAPHS)}."
            )
        return EncoderFiles(folder.resolve().name, None, folder / TOKENIZER, folder / graph)
    if not (parts := HUB_NAME.fullmatch(encoder)):
        raise EncoderNameError(
            f"The encoder '{encoder}' is neither a folder nor an owner/name of the Hugging Face hub."
        )
    published = DEFAULTS.get(encoder) or Published(parts["name"], parts["revision"])
    return _from_cache(published) or _from_hub(published, on_fetch)


def _best_graph(names: Container[str]) -> str | None:
    return next((name for name in GRAPHS if name in names), None)


def _from_cache(published: Published) -> EncoderFiles | None:
    from huggingface_hub import try_to_load_from_cache

    def cached(name: str) -> Path | None:
        with suppress(ValueError):  # a name that the hub does not allow; fetching it will say so
            path = try_to_load_from_cache(published.name, name, revision=published.revision)
            return Path(path) if isinstance(path, str) else None
        return None

    tokenizer = cached(TOKENIZER)
    graph = next(filter(None, map(cached, [published.graph] if published.graph else GRAPHS)), None)
    return (
        EncoderFiles(published.name, tokenizer.parent.name, tokenizer, graph) if tokenizer and graph else None
    )


def _from_hub(published: Published, on_fetch: OnFetch | None) -> EncoderFiles:
    when, cause = _failures.get(published, (-_SECONDS_BEFORE_ASKING_AGAIN, ""))
    if not cause or time.monotonic() - when >= _SECONDS_BEFORE_ASKING_AGAIN:
        try:
            return _download(published, on_fetch)
        except EncoderUnavailableError as error:
            _, cause = _failures[published] = time.monotonic(), str(error)
    raise EncoderUnavailableError(
        f"The sentence encoder '{published.name}' could not be fetched from the Hugging Face hub ({cause}). "
        "Allow access to the hub, or fetch the encoder on another machine and name its folder as the encoder."
    )


def _download(published: Published, on_fetch: OnFetch | None) -> EncoderFiles:
    import huggingface_hub as hub
    from huggingface_hub.constants import HF_HUB_CACHE
    from huggingface_hub.file_download import repo_folder_name
    from tqdm import tqdm

    class Unseen(tqdm):  # type: ignore[type-arg]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options["disable"] = True
            super().__init__(*arguments, **options)

    def describe() -> tuple[str, str | None, int]:
        name, revision = published.name, published.revision
        graph = published.graph or _best_graph(hub.HfApi().list_repo_files(name, revision=revision))
        if graph is None:
            raise LookupError(f"it has none of {', '.join(GRAPHS)}")
        about = hub.get_hf_file_metadata(hub.hf_hub_url(name, graph, revision=revision))
        return graph, revision, about.size or 1

    graph, revision, size = _patiently(describe, lambda: 0, _SECONDS_TO_ANSWER)
    # Progress is read from the disk, so that it shows too while another process does the downloading.
    blobs = Path(HF_HUB_CACHE, repo_folder_name(repo_id=published.name, repo_type="model"), "blobs")
    before, reported = _bytes_in(blobs), 0.0

    def arrived() -> int:
        nonlocal reported
        n_bytes = _bytes_in(blobs)
        reported = max(reported, min((n_bytes - before) / size, 1.0))
        if on_fetch:
            on_fetch(reported)
        return n_bytes

    fetch = partial(
        hub.hf_hub_download, published.name, revision=revision, tqdm_class=Unseen if on_fetch else None
    )
    paths = _patiently(lambda: [Path(fetch(name)) for name in (TOKENIZER, graph)], arrived, _SECONDS_STALLED)
    return EncoderFiles(published.name, paths[0].parent.name, *paths)


def _bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.glob("*"):
        with suppress(OSError):  # a finished download is renamed
            total += path.stat().st_size
    return total


def _patiently(work: Callable[[], Outcome], progress: Callable[[], int], patience: float) -> Outcome:
    """Wait for `work` until `progress` has stood still for `patience` seconds.

    The hub's client retries for minutes and cannot be stopped, so its thread may be left behind.
    """
    outcome: Future[Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # which kinds the client raises depends on its version and its transport
            outcome.set_exception(error)

    threading.Thread(target=run, name="encoder-fetch", daemon=True).start()
    done, since = progress(), time.monotonic()
    while not wait([outcome], _SECONDS_BETWEEN_REPORTS).done:
        if (now := progress()) != done:
            done, since = now, time.monotonic()
        elif time.monotonic() - since > patience:
            raise EncoderUnavailableError(f"no answer for {patience:.0f} seconds")
    if error := outcome.exception():
        cause = str(error).strip().partition("\n")[0][:160].rstrip(".") or type(error).__name__
        raise EncoderUnavailableError(cause)
    return outcome.result()
