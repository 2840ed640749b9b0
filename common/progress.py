"""Progress bars, shown only to a person at a terminal."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def progress(description: str | None, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that takes how many more units are done. No description, no bar."""
    if description is None or total == 0 or not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its monitor thread would be running when workers are forked
    columns, lines = shutil.get_terminal_size()  # tqdm alone draws nothing on a terminal that tells no size
    look: dict[str, Any] = {"unit": f" {unit}", "unit_scale": unit == "rows", "ncols": columns - 1, "nrows": lines}
    with tqdm(desc=description, total=total, leave=False, **look) as bar:
        yield bar.update
