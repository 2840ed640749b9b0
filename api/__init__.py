"""Exact entropy-weighted kNN text classification on MapReduce."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .common.errors import EntroknnError
    from .estimator import EntropyKNNClassifier

__version__ = "0.1.0"
__all__ = ["EntroknnError", "EntropyKNNClassifier", "__version__"]
_HOMES = {"EntroknnError": ".common.errors", "EntropyKNNClassifier": ".estimator"}


def __getattr__(name: str) -> Any:
    """Every task imports this package, and scikit-learn takes a second to load."""
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
