"""The web page at `/`, and the same views as one self-contained HTML file."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI


def mount(app: "FastAPI") -> None:
    """Serve the page at `/` and its files under `/static`. Neither holds data, so neither needs a key."""
    # Imported here so that `nptot fit --report` does not pay for the web framework.
    from app.dashboard.serving import add_routes

    add_routes(app)
