"""Topics over time, with no fixed number of topics or of peaks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nptot_core.version import __version__

if TYPE_CHECKING:
    from nptot_core.errors import InputError
    from nptot_core.fitting import fit
    from nptot_core.model import Model, load
    from nptot_core.searchable import Corpus
    from nptot_core.settings import FitSettings

__all__ = ["Corpus", "FitSettings", "InputError", "Model", "__version__", "fit", "load"]

_HOMES = {
    "Corpus": "searchable",
    "FitSettings": "settings",
    "InputError": "errors",
    "Model": "model",
    "fit": "fitting",
    "load": "model",
}


def __getattr__(name: str) -> Any:
    # Importing on first use keeps Numba and SciPy out of `nptot --help`.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
