"""The default sentence encoders, and which of them suits a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Published:
    """A model on the Hugging Face hub."""

    name: str
    revision: str | None = None
    graph: str | None = None  # its ONNX file, where that is known


ENGLISH = Published(
    "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", "onnx/model_quantized.onnx"
)
MULTILINGUAL = Published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "onnx/model_quint8_avx2.onnx",
)
NO_ENCODER = "none"  # given as the encoder, it turns encoding off
DEFAULTS = {encoder.name: encoder for encoder in (ENGLISH, MULTILINGUAL)}

# From the multilingual encoder's model card.
_TAUGHT_LANGUAGES = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nl "
    "no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)


def default_encoder(languages: Sequence[str]) -> str:
    return ENGLISH.name if list(languages) == ["en"] else MULTILINGUAL.name


def defaults_know(languages: Sequence[str]) -> bool:
    """Whether a default encoder was taught the main language, which comes first."""
    return bool(languages) and languages[0] in _TAUGHT_LANGUAGES.split()
