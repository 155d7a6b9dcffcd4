"""Where the page's files are."""

from importlib.metadata import distribution
from pathlib import Path

STATIC = Path(__file__).parent / "static"
CHART_LIBRARY = "plotly.min.js"


def chart_library() -> Path:
    """The copy of plotly.js in the installed plotly package, found without importing that package."""
    return Path(str(distribution("plotly").locate_file(f"plotly/package_data/{CHART_LIBRARY}")))
