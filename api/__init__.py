"""Exact entropy-weighted kNN text classification on MapReduce."""

__version__ = "0.1.0"
