"""The joins of one round: all groups' frontiers against the edge table."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from linker_spark.search.joins.layout import BRIDGE, EXPAND, TOUCH
from linker_spark.search.kernel.search import Rules

_MOST_BROADCAST_ROWS = 2_000_000
_ENTRY = ("word", "node", "neighbour", "step")
_NO_STEP = -1


def list_entries(edges: DataFrame, rules: Rules) -> DataFrame:
    """Each edge from both its ends, with `left` and `right` all ones if a walk from x or y may take it."""
    towards_y = rules.allowed != 0
    towards_x = towards_y[np.arange(len(towards_y)) ^ 1]
    if not rules.same_concept:  # a term's concepts are needed to tell whether it shares one
        names = rules.naming & (np.arange(len(rules.naming)) % 2 == 0)
        towards_y, towards_x = towards_y | names, towards_x | names

    def entries(node: str, neighbour: str, backward: int) -> DataFrame:
        left, right = (_has_type(usable[backward::2]) for usable in (towards_y, towards_x))
        return edges.where(left | right).select(
            F.col(node).alias("node"),
            F.col(neighbour).alias("neighbour"),
            (F.col("type") * 2 + backward).alias("step"),
            (-left.cast("long")).alias("left"),
            (-right.cast("long")).alias("right"),
        )

    return entries("src", "dst", 0).unionByName(entries("dst", "src", 1))


def estimate_hubs(entries: DataFrame, fraction: float) -> DataFrame:
    sizes = [(-F.sum(side) / fraction).cast("long").alias(side) for side in ("left", "right")]
    sampled = entries.sample(False, fraction, seed=0).groupBy("node").agg(F.count("*").alias("seen"), *sizes)
    return sampled.where(F.col("seen") >= 4).select("node", "left", "right")


def fetch(entries: DataFrame, requests: DataFrame, sizes: Sequence[int], lanes: DataFrame) -> DataFrame:
    """The entries that each group asked for. `lanes` has `group`, `word` and the group's `mask`."""
    answers = [
        answer(entries, requests.where(F.col("kind") == kind).drop("kind"), sizes[kind])
        for kind, answer in ((EXPAND, _expand), (TOUCH, _touch), (BRIDGE, _bridge))
        if sizes[kind]
    ]
    for_group = F.col("lanes").bitwiseAND(F.col("mask")) != 0
    routed = (
        reduce(DataFrame.unionByName, answers).join(F.broadcast(lanes), "word", how="inner").where(for_group)
    )
    return routed.select("group", "node", "neighbour", "step")


def _expand(entries: DataFrame, frontier: DataFrame, size: int) -> DataFrame:
    return _leaving(entries, frontier, size).select(*_ENTRY, _either_side().alias("lanes"))


def _touch(entries: DataFrame, frontier: DataFrame, size: int) -> DataFrame:
    frontier = _merge_groups(frontier)
    opposite = frontier.where(F.col("right") != 0).select(
        "word", F.col("node").alias("neighbour"), F.col("right").alias("opposite")
    )
    leaving = _leaving(entries, frontier.where(F.col("left") != 0), size)
    arriving = leaving.join(_hinted(opposite, size), ["word", "neighbour"], how="inner")
    return arriving.select(*_ENTRY, F.col("left").bitwiseAND(F.col("opposite")).alias("lanes"))


def _bridge(entries: DataFrame, frontier: DataFrame, size: int) -> DataFrame:
    """A hub's list is read once however many lanes hold it, and kept only where the frontiers come close."""
    frontier = _merge_groups(frontier)
    # A frontier node counts as its own neighbour, which keeps the edges that touch.
    itself = frontier.withColumns({"neighbour": F.col("node"), "step": F.lit(_NO_STEP)})
    around = Window.partitionBy("word", "neighbour")
    near_both = F.bit_or("left").over(around).bitwiseAND(F.bit_or("right").over(around))
    leaving = _leaving(entries, frontier, size).unionByName(itself)
    near = leaving.select(*_ENTRY, _either_side().bitwiseAND(near_both).alias("lanes"))
    return near.where(F.col("step") != _NO_STEP)


def _leaving(entries: DataFrame, frontier: DataFrame, size: int) -> DataFrame:
    asking = frontier.withColumnsRenamed({"left": "asked_left", "right": "asked_right"})
    sides = [F.col(side).bitwiseAND(F.col(f"asked_{side}")).alias(side) for side in ("left", "right")]
    leaving = entries.join(_hinted(asking, size), "node", how="inner").select(*_ENTRY, *sides)
    return leaving.where(_either_side() != 0)


def _merge_groups(frontier: DataFrame) -> DataFrame:
    return frontier.groupBy("word", "node").agg(
        F.bit_or("left").alias("left"), F.bit_or("right").alias("right")
    )


def _hinted(frontier: DataFrame, size: int) -> DataFrame:
    """The frontier is counted, whereas the planner would guess from compressed bytes."""
    return frontier.hint("broadcast" if size <= _MOST_BROADCAST_ROWS else "merge")


def _either_side() -> Column:
    return F.col("left").bitwiseOR(F.col("right"))


def _has_type(usable: np.ndarray) -> Column:
    if usable.all() or not usable.any():
        return F.lit(bool(usable.any()))
    return F.expr(f"type IN ({', '.join(map(str, np.flatnonzero(usable)))})")
