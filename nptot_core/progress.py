"""A progress bar for terminals and notebooks, shared by the command line and the client."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Report = Callable[[float, str], None]


@contextmanager
def progress_bar(title: str, shown: bool | None = None) -> Iterator[Report]:
    """Yield `report(fraction, note)`. Unless told, the bar shows only where a person is watching."""
    if shown is None:
        shown = sys.stderr.isatty() or "ipykernel" in sys.modules
    if not shown:
        yield lambda fraction, note: None
        return
    layout = "{desc} {percentage:3.0f}% |{bar:20}| {elapsed}{postfix}"
    with tqdm(
        desc=title,
        total=1.0,
        bar_format=layout,
        leave=False,
        miniters=0,
        # Left to measure a terminal that reports no size, as some containers' do, tqdm draws nothing.
        ncols=shutil.get_terminal_size().columns - 1,
        nrows=2,
    ) as bar:

        def report(fraction: float, note: str) -> None:
            # The first note is drawn at once, since a long silence may follow it.
            bar.set_postfix_str(note, refresh=bool(note) and not bar.postfix)
            bar.update(min(max(fraction, 0.0), 1.0) - bar.n)

        yield report
