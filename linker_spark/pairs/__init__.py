"""Pair files, their labels, and datasets of them."""

from linker_spark.pairs.files import read_pairs

__all__ = ["read_pairs"]
