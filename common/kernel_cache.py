"""Keeping compiled kernels on disk: numba's cache, made safe to share and quick to load."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

from .locking import locked
from .sources import KERNEL_CODE, digest_of


class KernelCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        # numba looks at a kernel's own file alone, so an upgrade would leave old callees compiled into it.
        self._cache_file._source_stamp = digest_of(KERNEL_CODE)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # numba would load its whole compiler here, which takes half a second
        with suppress(OSError), locked(Path(self.cache_path), shared=True):
            return self._load_overload(signature, context)  # type: ignore[no-untyped-call]
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Two processes would give their different versions of a kernel the same file.
        with suppress(OSError), locked(Path(self.cache_path)):
            self._save_overload(signature, compiled)  # type: ignore[no-untyped-call]
