"""Where and how jobs run. Nothing here can change a result."""

from dataclasses import dataclass, field
from pathlib import Path

from .parallel import usable_cores

RUNNERS = ("inline", "local")
DEFAULT_FAN_IN = 16


@dataclass(frozen=True)
class RunOptions:
    runner: str = "inline"
    conf: Path | None = None
    workers: int = field(default_factory=usable_cores)


@dataclass(frozen=True)
class Spread:
    """How the shards are shared out. Top-k lists are the shuffle, so the fewer nodes the better."""

    nodes: int | None = None
    fan_in: int = DEFAULT_FAN_IN
