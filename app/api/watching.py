"""Waiting for jobs. One task polls for all clients, so that none holds a thread or a connection."""

import asyncio
import contextvars
import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from app.store import jobs
from app.store.database import Database
from app.store.errors import UNAVAILABLE

# Polling slows with the age of the youngest watch: short jobs are noticed quickly and long ones cheaply.
_SHORTEST_PAUSE = 0.02
_LONGEST_PAUSE = 0.2
_PAUSE_PER_AGE = 0.02
_PAUSE_PER_JOB = 0.0005

log = logging.getLogger("nptot.api")


class Watch:
    """One client's view of some jobs. `jobs` is None until the first poll, and omits any that are gone."""

    def __init__(self, job_ids: Collection[str], released: bool) -> None:
        self.job_ids = job_ids
        self.jobs: list[jobs.Job] | None = None
        self.released = released
        self._changed = asyncio.Event()

    @property
    def over(self) -> bool:
        return self.released or (self.jobs is not None and all(job.finished for job in self.jobs))

    def show(self, found: dict[str, jobs.Job]) -> None:
        seen = [found[job_id] for job_id in self.job_ids if job_id in found]
        if seen != self.jobs:
            self.jobs = seen
            self._changed.set()

    def release(self) -> None:
        self.released = True
        self._changed.set()

    async def change(self, seconds: float) -> bool:
        """Wait for news, and say whether there was any in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()
        changed = self._changed.is_set()
        self._changed.clear()
        return changed


class JobWatcher:
    """Used only from the event loop."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._watches: set[Watch] = set()
        self._youngest = 0.0
        self._closing = False
        self._poller: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._watches)

    @contextmanager
    def watch(self, job_ids: Collection[str]) -> Iterator[Watch]:
        watch = Watch(job_ids, self._closing)
        self._watches.add(watch)
        self._youngest = time.monotonic()
        if self._poller is None or self._poller.done():
            # A context of its own, or its log lines would carry this request's id.
            self._poller = asyncio.create_task(self._poll(), context=contextvars.Context())
        try:
            yield watch
        finally:
            self._watches.discard(watch)

    async def wait(self, request: Request, job_ids: Collection[str], seconds: float) -> None:
        """Return when the jobs have ended, the time is up, the client has left or the server is stopping."""
        deadline = time.monotonic() + seconds
        with self.watch(job_ids) as watch:
            listener = asyncio.create_task(_release_on_leaving(request, watch))
            try:
                while not watch.over and await watch.change(deadline - time.monotonic()):
                    pass
            finally:
                listener.cancel()

    def release_all(self) -> None:
        self._closing = True
        for watch in self._watches:
            watch.release()

    async def _poll(self) -> None:
        while watches := list(self._watches):
            job_ids = {job_id for watch in watches for job_id in watch.job_ids}
            try:
                found = await run_in_threadpool(jobs.get_jobs, self._db, job_ids)
            except Exception as error:
                # Jobs outlast a restart of the database, so waiting does too.
                log.warning(
                    "cannot read the jobs being waited for", exc_info=not isinstance(error, UNAVAILABLE)
                )
                await asyncio.sleep(1)
                continue
            for watch in watches:
                watch.show(found)
            age = time.monotonic() - self._youngest
            pause = _SHORTEST_PAUSE + _PAUSE_PER_AGE * age + _PAUSE_PER_JOB * len(watches)
            await asyncio.sleep(min(pause, _LONGEST_PAUSE))


async def _release_on_leaving(request: Request, watch: Watch) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    watch.release()
