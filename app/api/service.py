"""What one API process holds between requests."""

from asyncio import Task
from collections.abc import Hashable

from fastapi import Request

from app.api.caches import AnswerCache, ModelCache
from app.api.corpus_cache import CorpusCache
from app.api.observation import RequestMetrics
from app.api.watching import JobWatcher
from app.queue import JobQueue
from app.settings import Settings
from app.store.database import Database
from app.store.models import StoredModel

_ANSWERS_PART = 8
_CORPORA_PART = 4


class Service:
    def __init__(self, settings: Settings) -> None:
        answer_bytes = settings.model_cache_bytes // _ANSWERS_PART
        corpus_bytes = settings.model_cache_bytes // _CORPORA_PART
        self.settings = settings
        self.db = Database(settings)
        self.queue = JobQueue(settings)
        self.models = ModelCache(self.db, settings.model_cache_bytes - answer_bytes - corpus_bytes)
        self.corpora = CorpusCache(self.db, corpus_bytes)
        self.answers = AnswerCache(answer_bytes)
        self.unstarted_reads: dict[Hashable, Task[StoredModel]] = {}
        self.watcher = JobWatcher(self.db)
        self.metrics = RequestMetrics()

    def close(self) -> None:
        self.queue.close()
        self.db.close()


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service
