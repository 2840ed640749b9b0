"""Exact entropy-weighted kNN text classification on MapReduce."""
