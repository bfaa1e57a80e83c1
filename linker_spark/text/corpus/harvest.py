"""Is-a pairs from a corpus by Hearst patterns, scored as by Roller, Kiela and Nickel (2018)."""

from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.sparse.linalg import svds

from linker_spark.io.storage import Location
from linker_spark.terms import normalise
from linker_spark.text.corpus.counting import COUNTS
from linker_spark.text.corpus.hearst import CUE, hearst_matches
from linker_spark.text.corpus.tasks import filled_table
from linker_spark.text.corpus.trees import Tree

IS_A = "is_a"  # also a kind of count, whose `label` is x and y, joined by a tab
HARVEST_SIZES = pa.schema([("pairs", pa.int64()), ("triples", pa.int64())])
_TRIPLES = pa.schema([(name, pa.string()) for name in ("subject", "predicate", "object")])
_QUANTIFIERS = frozenset(
    {"many", "several", "various", "numerous", "certain", "few", "more", "most", "different", "-"}
)


class HearstMiner:
    """The miner of every pair that a Hearst pattern joins."""

    def select(self, sentences: list[str]) -> tuple[list[str], pa.Table]:
        """The sentences with a pattern's cue word."""
        cued = pc.match_substring_regex(pa.array(sentences, pa.string()), CUE.pattern, ignore_case=True)
        return [sentences[i] for i in pc.indices_nonzero(cued).to_pylist()], COUNTS.empty_table()

    def mine(self, trees: list[Tree]) -> pa.Table:
        """A row for each pair in each sentence."""
        rows = [(x, y, tree.text) for tree in trees for x, y in _is_a_pairs(tree)]
        x, y, sentences = (pa.array([row[column] for row in rows], pa.string()) for column in range(3))
        labels = pc.binary_join_element_wise(normalise(x), normalise(y), "\t")
        return filled_table(COUNTS, len(rows), kind=IS_A, label=labels, count=1, sentence=sentences)


def write_harvest(folder: Location, rank: int, min_count: int, counts: pa.Table) -> pa.Table:
    """Writes `scores`, `factors` and `triples` from the counts of all pairs, and returns their sizes."""
    ends = pc.split_pattern(counts["label"], "\t")
    pairs = counts.append_column("x", pc.list_element(ends, 0)).append_column("y", pc.list_element(ends, 1))
    scores, factors = score_pairs(pairs, rank)
    kept = scores.filter(pc.greater_equal(scores["count"], min_count))
    triples = filled_table(_TRIPLES, len(kept), subject=kept["x"], predicate=IS_A, object=kept["y"])
    for name, table in (("scores", scores), ("factors", factors), ("triples", triples)):
        (folder / name / "part-00000.parquet").write_table(table)
    return filled_table(HARVEST_SIZES, 1, pairs=len(scores), triples=len(triples))


def score_pairs(pairs: pa.Table, rank: int) -> tuple[pa.Table, pa.Table]:
    """Each counted pair with its scores, best first, and the factors that score any pair of its terms."""
    pairs = pairs.sort_by([("x", "ascending"), ("y", "ascending")])
    terms = pc.unique(pa.chunked_array([*pairs["x"].chunks, *pairs["y"].chunks]))
    x, y = (pc.index_in(pairs[end], terms).to_numpy() for end in "xy")
    count = pairs["count"].to_numpy()
    ppmi = np.maximum(0, np.log(count / np.bincount(x, count)[x] / np.bincount(y, count)[y] * count.sum()))

    as_x, as_y = _factorise(sparse.csr_array((ppmi, (x, y)), shape=(len(terms), len(terms))), rank)
    spmi = sum(left[x] * right[y] for left, right in zip(as_x.T, as_y.T, strict=True))
    scores = pa.table(
        [pairs["x"], pairs["y"], count, ppmi, spmi, pairs["sentence"]],
        ["x", "y", "count", "ppmi", "spmi", "sentence"],
    )
    lists = [pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1]) for rows in (as_x, as_y)]
    factors = pa.table([terms, *lists], ["term", "as_x", "as_y"])
    return scores.sort_by([("count", "descending"), ("ppmi", "descending")]), factors


def _factorise(matrix: sparse.csr_array, rank: int) -> tuple[np.ndarray, np.ndarray]:
    if rank >= matrix.shape[0] // 2:  # ARPACK finds only some of the singular values
        left, values, right = np.linalg.svd(matrix.toarray())
    else:
        left, values, right = svds(matrix, rank, v0=np.random.default_rng(0).normal(size=matrix.shape[0]))
    return (left[:, :rank] * values[:rank]).astype(np.float32), right[:rank].T.astype(np.float32)


def _is_a_pairs(tree: Tree) -> set[tuple[str, str]]:
    return {
        (x, y)
        for _, hyponym, hypernym in hearst_matches(tree)
        for x, y in product(_terms(tree, hyponym), _terms(tree, hypernym))
        if x != y
    }


def _terms(tree: Tree, phrase: list[int]) -> set[str]:
    """A name whole; a common noun in the singular, both alone and with its modifiers."""
    *modifiers, head = phrase
    if tree.tags[head] == "PROPN":
        modifiers = [token for token in modifiers if not tree.words[token].islower()]
    words = [tree.words[token].lower() for token in modifiers]
    while words and words[0] in _QUANTIFIERS:
        del words[0]
    whole = " ".join([*words, tree.lemmas[head]]).replace(" - ", "-")
    return {whole} if tree.tags[head] == "PROPN" else {whole, tree.lemmas[head]}
