"""Texts to sentence vectors, on this machine's processor."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from xxhash import xxh3_64

from nptot_core.arrays import Floats
from nptot_core.threads import in_any_order
from nptot_core.vectors.fetching import EncoderFiles, EncoderUnavailableError, OnFetch, find_files

MOST_SUBWORDS = 128
MOST_CHARACTERS = 16 * MOST_SUBWORDS  # of a text; a caller need not read further

EncoderName = str | os.PathLike[str]
OnFound = Callable[[EncoderFiles], None]  # called before loading; it may raise EncoderUnavailableError

_loading = threading.Lock()


class SentenceEncoder:
    """An ONNX model and its tokenizer. Any number of threads may use it at once.

    Each text runs alone and on one thread. A quantised model scales its numbers to the whole of its input,
    so in a batch a text's vector would depend on the others. On a processor a batch is barely faster.
    """

    def __init__(self, files: EncoderFiles) -> None:
        # By default it reports to Microsoft as soon as it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # type: ignore[import-untyped]

        self.name, self.revision = files.name, files.revision
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # a failure is raised as well
        onnxruntime.disable_telemetry_events()
        try:
            self.fingerprint = _digest(files.tokenizer, files.graph)
            """Equal for encoders that give the same vectors."""
            self._tokenizer = _read_tokenizer(files.tokenizer)
            self._session = onnxruntime.InferenceSession(files.graph, options, ["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            outputs = [output.name for output in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self.dimensions = len(self._embed_one("a trial"))
        except Exception as error:  # the two libraries' errors share no narrower class
            cause = str(error).partition("\n")[0][:200]
            raise EncoderUnavailableError(
                f"The sentence encoder '{files.name}' cannot be run ({cause}). Fetch or export it again."
            ) from None

    def embed(self, texts: Sequence[str], threads: int = 1) -> Floats:
        """(len(texts), dimensions) float16 unit vectors, each of the first `MOST_SUBWORDS` of its text."""
        rows = in_any_order(threads, len(texts), lambda text: self._embed_one(texts[text]))
        return np.array(rows, np.float16).reshape(len(texts), self.dimensions)

    def _embed_one(self, text: str) -> Floats:
        # The tokenizer refuses the lone surrogates that JSON can carry.
        opening = text.lstrip()[:MOST_CHARACTERS].encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(opening).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run([self._output], {name: known[name] for name in self._inputs})[0][0]
        vector: Floats = output.mean(axis=0) if output.ndim == 2 else output
        return vector / max(float(np.sqrt(np.square(vector).sum())), 1e-30)


def open_encoder(
    encoder: EncoderName, on_fetch: OnFetch | None = None, on_found: OnFound | None = None
) -> SentenceEncoder:
    """The encoder in a folder, or of that name on the hub, which is fetched the first time."""
    files = find_files(os.fspath(encoder), on_fetch)
    if on_found:
        on_found(files)
    with _loading:
        return _opened(files, files.graph.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _opened(files: EncoderFiles, _changed: int) -> SentenceEncoder:
    return SentenceEncoder(files)


def _digest(*paths: Path) -> str:
    digest = xxh3_64()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(1 << 22):
                digest.update(chunk)
    return digest.hexdigest()


def _read_tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    cut = {"direction": "Right", "max_length": MOST_SUBWORDS, "strategy": "LongestFirst", "stride": 0}
    description = orjson.loads(path.read_bytes()) | {"padding": None, "truncation": cut}
    tokenizer = Tokenizer.from_str(orjson.dumps(description).decode())
    # Version 1 encodes only once compiled. Earlier ones have no such step, and transformers still needs them.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
