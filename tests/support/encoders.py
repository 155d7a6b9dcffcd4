"""A sentence encoder small enough to build in a test, texts that only it can sort, and a hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from onnx import TensorProto, helper, numpy_helper

N_SUBJECTS = 4
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
# Each subject has so many words that few occur twice, which leaves words alone little to go on.
WORDS = [f"{first}{second}x" for first in _SYLLABLES for second in _SYLLABLES][: 500 * N_SUBJECTS]


def write_encoder(folder, seed=0):
    """Write an ONNX encoder that gives each of `WORDS` its subject's vector, plus noise."""
    random = np.random.default_rng(seed)
    table = random.normal(size=(len(WORDS) + 1, 16))
    table[:-1] += random.normal(size=(N_SUBJECTS, 16))[np.arange(len(WORDS)) % N_SUBJECTS]
    table[-1] /= 100
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "encoder",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "subwords"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["texts", "subwords", 16])],
        [numpy_helper.from_array(table.astype(np.float32), "table")],
    )
    vocabulary = {word: number for number, word in enumerate([*WORDS, "[UNK]"])}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    folder.mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def headlines(n, seed=0):
    """Records of five words each, with their `subject`. The last subject belongs to the later years."""
    random, records = np.random.default_rng(seed), []
    for subject in random.integers(N_SUBJECTS, size=n).tolist():
        words = random.choice(WORDS[subject::N_SUBJECTS], 5)
        year = random.integers(2010 if subject == N_SUBJECTS - 1 else 2000, 2020)
        records.append({"text": " ".join(words), "timestamp": f"{year}-06-01", "subject": subject})
    return records


class Hub:
    """Serves one folder under any model's name. `fault` is None, "silent", "stalled" or an HTTP status."""

    REVISION = "0123456789abcdef" * 2 + "01234567"

    def __init__(self, folder):
        self.fault, self.requests, self._closing = None, [], threading.Event()
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                hub.requests.append((self.command, self.path))
                if hub.fault == "silent":
                    hub._closing.wait()
                if isinstance(hub.fault, int):
                    return self.send_error(hub.fault)
                if "/tree/" not in self.path and "/resolve/" not in self.path:
                    return self.send_error(404)
                if "/tree/" in self.path:
                    listed = [
                        {"type": "file", "path": file.name, "size": 1, "oid": "0"}
                        for file in folder.iterdir()
                    ]
                    body = json.dumps(listed).encode()
                else:
                    body = (
                        folder / ("model.onnx" if self.path.endswith(".onnx") else "tokenizer.json")
                    ).read_bytes()
                revision = self.path.partition("/resolve/")[2].partition("/")[0]
                self.send_response(200)
                self.send_header("X-Repo-Commit", revision if len(revision) == 40 else hub.REVISION)
                self.send_header("ETag", hashlib.sha256(body).hexdigest())
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                if self.command == "GET" and hub.fault == "stalled" and self.path.endswith(".onnx"):
                    hub._closing.wait()
                return self.wfile.write(body) if self.command == "GET" else None

            do_GET = do_HEAD = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        """Requests that were left hanging are answered, so that no client goes on retrying."""
        self.fault = None
        self._closing.set()
        for thread in threading.enumerate():
            if thread.name == "encoder-fetch":
                thread.join(10)
        self._server.shutdown()
        self._server.server_close()
