"""`nptot`, with a trap that springs at a chosen point of a job, however busy the machine is.

Usage: trapped_worker.py POINT ACTION ARGUMENTS...

The action is a signal that the process sends itself, or `hold`: then the fit's loop goes on but its
chain stands still, until the process gets SIGUSR1.
"""

import signal
import sys
import time

from app.cli import main
from app.store import batches, blobs, results, vectors
from nptot_core import fitting
from nptot_core.vectors import encoding

SWEEP = 20


def install(point, action):
    fitting.warm_up = lambda: None  # its own small fit would spring the trap
    released = []
    signal.signal(signal.SIGUSR1, lambda *_: released.append(True))
    sprung = []

    def spring():
        if not sprung:
            sprung.append(True)
            print("trap sprung", flush=True)
            if action != "hold":
                # To this thread: one sent to the process can arrive after the thread has gone on.
                signal.raise_signal(signal.Signals[action])

    def after(owner, name, is_due=lambda: True):
        original = getattr(owner, name)

        def trapped(*arguments, **options):
            result = original(*arguments, **options)
            if is_due():
                spring()
            return result

        setattr(owner, name, trapped)

    if point == "start":
        after(fitting, "prepare")
    elif point == "ingest":
        batches._ROWS_A_WRITE = 100
        after(batches.BatchWriter, "flush")
    elif point == "encoding":
        encoding._SUBWORDS_A_THREAD = 200
        after(vectors, "add_vectors")
    elif point == "commit":
        after(results, "store_rows")
    else:
        _trap_fit(point, action, spring, after, released)


def _trap_fit(point, action, spring, after, released):
    """Each point comes after one whole checkpoint. That of `chain` is as `fit`, in a further chain."""
    from worker import sampling

    checkpoints = []
    step, checkpoint = fitting.step, sampling._checkpoint

    def counted_checkpoint(attempt, state):
        checkpoint(attempt, state)
        if point != "chain" or attempt.lease.kind == "chain":
            checkpoints.append(True)

    def trapped_step(job, state):
        if state.sweep < SWEEP or released or (point == "chain" and not job.problem.chain):
            step(job, state)
            return
        if checkpoints and point in ("fit", "chain"):
            if action != "hold":
                step(job, state)  # work that no checkpoint holds
            spring()
            if action != "hold":
                released.append(True)
        time.sleep(0.02)

    fitting.step, sampling._checkpoint = trapped_step, counted_checkpoint
    if point == "checkpoint":
        blobs.CHUNK_BYTES = 8192
        after(blobs.BlobWriter, "_store", lambda: checkpoints)


if __name__ == "__main__":
    install(*sys.argv[1:3])
    sys.exit(main(sys.argv[3:]))
