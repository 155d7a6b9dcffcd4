"""The HTTP interface: thin routes over the store's queries and the model's methods."""

from app.api.application import create_app
from app.api.server import run

__all__ = ["create_app", "run"]
