"""Shards, exact top-k search and the k-way merge."""
