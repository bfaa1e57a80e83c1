"""A small world of kinds and parts, with its graph, an is-a dataset, paths and a model."""

import json

import pyarrow as pa

from linker_spark.cli.main import main
from linker_spark.pairs.files import from_table
from tests.search.small_graphs import Facts

GROUPS = range(12)
IS_A = {"^-label->", "-is->", "<-label-$"}


def linker(*argv):
    return main([str(part) for part in argv])


def labelled(rows):
    columns = dict(zip(("x", "y", "label"), zip(*rows, strict=True), strict=True))
    return from_table(pa.table(columns), labelled=True)


def write_rows(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return file


def read_json(file):
    return json.loads(file.read_text())


def group_edges(n):
    """The short, useless path from a cat to its beast hides the chain of kinds."""
    links = [
        "cat is feline",
        "lion is feline",
        "feline is mammal",
        "mammal is beast",
        "paw part cat",
        "beast likes cat",
    ]
    edges = [(f"id:{a}{n}", key, f"id:{b}{n}") for a, key, b in map(str.split, links)]
    edges += [
        (f"{word}{n}", "label", f"id:{word}{n}")
        for word in ("cat", "lion", "feline", "mammal", "beast", "paw")
    ]
    return [*edges, (f"kitty{n}", "label", f"id:cat{n}")]


def group_rows(n):
    true = ["cat feline", "lion feline", "lion mammal", "cat beast", "feline mammal"]
    false = ["feline cat", "cat lion", "paw cat", "cat kitty", "beast cat", "cat unicorn"]
    return [(f"{x}{n}", f"{y}{n}", pair in true) for pair in true + false for x, y in [pair.split()]]


class Zoo:
    def __init__(self, folder):
        self.graph, self.dataset, self.paths, self.model = (
            folder / n for n in ("zoo", "data", "paths", "model")
        )
        Facts([edge for n in GROUPS for edge in group_edges(n)]).store(self.graph, "zoo")
        for split, groups in (("train", GROUPS[:8]), ("val", GROUPS[8:9]), ("test", GROUPS[9:])):
            write_rows(self.dataset / f"{split}.tsv", [row for n in groups for row in group_rows(n)])
        self.test = self.dataset / "test.tsv"
        assert (
            linker("extract-paths", "--graph", self.graph, "--pairs", self.dataset, "--output", self.paths)
            == 0
        )
        assert self.train(self.model) == 0

    def train(self, output, *flags):
        return linker("train", "--paths", self.paths, "--dataset", self.dataset, "--output", output, *flags)

    def evaluate(self, model, output, *flags):
        assert (
            linker(
                "evaluate",
                "--model",
                model,
                "--paths",
                self.paths,
                "--pairs",
                self.test,
                "--output",
                output,
                *flags,
            )
            == 0
        )
        return read_json(output / "metrics.json")


def edge_types(x, y, steps):
    """A path's steps as a model sees them, worked out one path at a time."""
    types = list(steps) or ["$"]
    if steps and not x.startswith("id:"):
        types[0] = "^" + types[0]
    if steps and not y.startswith("id:"):
        types[-1] += "$"
    return types
