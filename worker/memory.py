"""How much memory this worker may really use."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from app.settings import Settings


class TooLargeError(Exception):
    """The job would not fit in this worker's memory."""


def memory_limit(settings: Settings) -> int:
    """The least of the machine's memory, the limits of this process's cgroups, and the setting."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(physical, settings.worker_memory_bytes or physical, *cgroup_limits())


def memory_in_use() -> int:
    """This process's resident memory, or 0 where the system has no /proc."""
    pages = Path("/proc/self/statm")
    return int(pages.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") if pages.exists() else 0


def require_memory(settings: Settings, estimate: int) -> None:
    limit = memory_limit(settings)
    if estimate > limit:
        raise TooLargeError(
            f"this fit needs an estimated {estimate / 2**20:,.0f} MiB of memory, and the worker has "
            f"{limit / 2**20:,.0f} MiB: lower vocabulary.max_words or the number of topics, "
            "or give the worker more memory (its container's limit, or NPTOT_WORKER_MEMORY_BYTES)"
        )


def cgroup_limits(
    membership: Path = Path("/proc/self/cgroup"), mount: Path = Path("/sys/fs/cgroup")
) -> Iterator[int]:
    """A limit may be set on the process's own group or on any above it, in version 1 or 2."""
    if not membership.exists():
        return
    for line in membership.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root, name = mount, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = mount / "memory", "memory.limit_in_bytes"
        else:
            continue
        path = PurePosixPath(group.lstrip("/"))
        for folder in (path, *path.parents):
            file = root / folder / name
            if os.access(file, os.R_OK) and (limit := file.read_text().strip()).isdigit():
                yield int(limit)
