"""Progress bars, shown only to a person at a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(description: str | None, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that takes how many more units are done. No description, no bar."""
    if description is None or not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its monitor thread would be running when workers are forked
    with tqdm(desc=description, total=total, unit=f" {unit}", unit_scale=unit == "rows", leave=False) as bar:
        yield bar.update
