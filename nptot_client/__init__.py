"""A client for the nptot service. Tabular answers are the library's own `Table`."""

from nptot_client.client import Client
from nptot_client.corpus import RemoteCorpus
from nptot_client.errors import JobFailedError, ServiceError, UnreachableError
from nptot_client.jobs import Job
from nptot_client.model import RemoteModel

__all__ = [
    "Client",
    "Job",
    "JobFailedError",
    "RemoteCorpus",
    "RemoteModel",
    "ServiceError",
    "UnreachableError",
]
