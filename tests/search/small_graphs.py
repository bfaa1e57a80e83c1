"""Random multigraphs, stored without Spark, and a reference search written with NetworkX."""

import hashlib
import random
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, product

import networkx as nx
import pyarrow as pa

from linker_spark import schemas
from linker_spark.graph.index_writer import write_index
from linker_spark.graph.store import Graph, open_graph
from linker_spark.io.outputs import write_output

NAMING = ("alias", "label")


@dataclass
class Facts:
    """A node is a term, or a concept written `id:KEY`."""

    edges: list[tuple[str, str, str]]

    @property
    def nodes(self):
        return sorted({node for src, _, dst in self.edges for node in (src, dst)})

    def store(self, folder, name="small", folded=None, files=1) -> Graph:
        ids = {
            node: int.from_bytes(hashlib.md5(node.encode()).digest()[:8], signed=True) for node in self.nodes
        }
        types = sorted({key for _, key, _ in self.edges})
        nodes = [
            {"id": ids[node], "kind": "concept", "key": node[3:], "name": node[3:].upper()}
            if node.startswith("id:")
            else {"id": ids[node], "kind": "term", "key": node, "name": node, "term": node}
            | {"folded": (folded or {}).get(node)}
            for node in self.nodes
        ]
        edges = [
            {"src": ids[s], "dst": ids[d], "type": types.index(key)}
            for key, s, d in sorted({(key, s, d) for s, key, d in self.edges})
        ]
        edge_types = [
            {"type": i, "key": key, "name": key, "naming": key in NAMING} for i, key in enumerate(types)
        ]
        with write_output(folder, "graph", inputs={}, settings={}) as out:
            tables = {"nodes": nodes, "edges": edges, "edge_types": edge_types}
            for table, rows in tables.items():
                schema = getattr(schemas, table.upper())
                for file in range(files):
                    own = [row for row in rows if row.get("src", row.get("id", 0)) % files == file]
                    (out.folder / table / f"{file}.parquet").write_table(pa.Table.from_pylist(own, schema))
                out.counts[table] = len(rows)
            out.details = {"name": name, "fingerprint": hashlib.md5(repr(tables).encode()).hexdigest()}
            write_index(Graph(out.folder, {**out.details, "counts": out.counts}), out.folder / "index")
        return open_graph(folder)


def random_facts(rng: random.Random, tag: str = "") -> Facts:
    """Hubs, parallel edges, self-loops, ambiguous terms, synonyms and a chain."""
    concepts = [f"id:C{tag}{i}" for i in range(rng.randint(2, 40))]
    terms = [f"t{tag}{i}" for i in range(rng.randint(2, 14))]
    edges = [
        (term, rng.choice(NAMING), rng.choice(concepts)) for term in terms for _ in range(rng.randint(1, 3))
    ]
    for _ in range(rng.randint(0, 2 * len(concepts))):
        src, dst = rng.choice(concepts), rng.choice(concepts[:2] if rng.random() < 0.3 else concepts)
        edges += [(src, key, dst) for key in rng.sample("abc", rng.choice([1, 1, 1, 2]))]
    edges += [(src, "a", dst) for src, dst in pairwise(concepts[rng.randrange(len(concepts)) :])]
    edges += [(rng.choice(terms), "b", rng.choice(terms)) for _ in range(rng.randint(0, 1))]
    if rng.random() < 0.5:  # long enough that its list is probed, not scanned
        edges += [(f"id:L{tag}{i}", "c", concepts[0]) for i in range(120)]
    return Facts(edges)


def with_crowds(rng: random.Random, facts: Facts) -> Facts:
    """Some concepts become hubs, each with hundreds of members that are `in` it."""
    concepts = [node for node in facts.nodes if node.startswith("id:C")]
    hubs = rng.sample(concepts, min(4, len(concepts)))
    return Facts(
        facts.edges + [(f"id:M{i}", "in", hub) for hub in hubs for i in range(rng.randint(250, 300))]
    )


def random_pairs(rng: random.Random, facts: Facts, count: int) -> list[tuple[str, str]]:
    terms = [node for node in facts.nodes if not node.startswith("id:")]
    queries = [*terms * 3, *rng.sample(facts.nodes, 3), "unheard of", "id:Nowhere"]
    return sorted({(rng.choice(queries), rng.choice(queries)) for _ in range(count)})


def random_whitelist(rng: random.Random) -> frozenset[str]:
    steps = [form.format(key) for key in (*NAMING, *"abc") for form in ("-{}->", "<-{}-")]
    types = [first + step + last for first, step, last in product(("", "^"), steps, ("", "$"))]
    return frozenset(name for name in [*types, "$", "same concept"] if rng.random() < 0.65)


def pair_table(pairs):
    return pa.table({"x": [x for x, _ in pairs], "y": [y for _, y in pairs]})


def reference_paths(facts: Facts, x: str, y: str, max_length: int, whitelist=None) -> Counter:
    """How many node sequences take each sequence of steps."""
    if x == y:
        return Counter({(): 1} if whitelist is None or "$" in whitelist else {})
    closings = [{}]
    if whitelist is not None and "same concept" not in whitelist:
        x_concepts, y_concepts = (
            {d for s, key, d in facts.edges if s == end and key in NAMING} for end in (x, y)
        )
        if x in y_concepts or y in x_concepts:
            return Counter()
        shared = x_concepts & y_concepts
        closings = [{(x, concept) for concept in shared}, {(concept, y) for concept in shared}]
    results = [
        found for closed in closings if (found := _shortest(facts, x, y, max_length, whitelist, closed))
    ]
    return min(results, key=lambda found: len(next(iter(found))), default=Counter())


def _shortest(facts, x, y, max_length, whitelist, closed):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from([x, y])
    for src, key, dst in set(facts.edges):
        for u, step, v in ((src, f"-{key}->", dst), (dst, f"<-{key}-", src)):
            marked = "^" * (u == x and x[:3] != "id:") + step + "$" * (v == y and y[:3] != "id:")
            if (whitelist is None or marked in whitelist) and (u, v) not in closed:
                graph.add_edge(u, v, key=step)
    if not nx.has_path(graph, x, y) or nx.shortest_path_length(graph, x, y) > max_length:
        return Counter()
    return Counter(
        steps
        for nodes in nx.all_shortest_paths(graph, x, y)
        for steps in product(*(graph[u][v] for u, v in pairwise(nodes)))
    )


def check_against_reference(found, facts, pairs, max_length, whitelist=None):
    got = {pair: Counter() for pair in pairs}
    known, edges = set(facts.nodes), set(facts.edges)
    for row in found.paths.to_pylist():
        assert tuple(row["steps"]) not in got[row["x"], row["y"]]
        got[row["x"], row["y"]][tuple(row["steps"])] = row["count"]
        nodes = [row["x"], *(key if key in known else f"id:{key}" for key in row["via"]), row["y"]]
        for (u, v), step in zip(pairwise(nodes), row["steps"], strict=bool(row["steps"])):
            assert ((v, step[2:-1], u) if step[0] == "<" else (u, step[1:-2], v)) in edges
    assert got == {pair: reference_paths(facts, *pair, max_length, whitelist) for pair in pairs}

    names = {(True, True): "no path", (False, True): "x unknown", (True, False): "y unknown"}
    statuses = [
        (x, y, "found" if got[x, y] else names.get((x in known, y in known), "both unknown"))
        for x, y in pairs
    ]
    assert sorted((row["x"], row["y"], row["status"]) for row in found.pairs.to_pylist()) == sorted(statuses)


def sorted_rows(found):
    return [sorted(table.to_pylist(), key=repr) for table in (found.paths, found.pairs, found.layers)]
