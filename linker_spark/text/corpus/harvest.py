"""Is-a pairs from a corpus by Hearst patterns, scored as by Roller, Kiela and Nickel (2018)."""

from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.sparse.linalg import svds

from linker_spark.errors import LinkerError
from linker_spark.io.outputs import read_manifest, write_output
from linker_spark.io.storage import Place
from linker_spark.terms import normalise
from linker_spark.text.corpus.hearst import CUE, hearst_matches
from linker_spark.text.corpus.scan import Sweep, Tables, record_counts
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus
from linker_spark.text.corpus.trees import Tree

HARVEST = "is-a pairs"
IS_A = "is_a"
DEFAULT_RANK = 50
_MATCHES = pa.schema([("x", pa.string()), ("y", pa.string()), ("sentence", pa.string())])
_QUANTIFIERS = frozenset(
    {"many", "several", "various", "numerous", "certain", "few", "more", "most", "different", "-"}
)


class HearstMiner:
    def select(self, sentences: list[str]) -> tuple[list[str], Tables]:
        cued = pc.match_substring_regex(pa.array(sentences, pa.string()), CUE.pattern, ignore_case=True)
        return [sentences[i] for i in pc.indices_nonzero(cued).to_pylist()], {}

    def mine(self, trees: list[Tree]) -> Tables:
        rows = [(x, y, tree.text) for tree in trees for x, y in sorted(_is_a_pairs(tree))]
        x, y, sentences = (
            pa.array(column, pa.string()) for column in list(zip(*rows, strict=True)) or [()] * 3
        )
        return {"matches": pa.table([normalise(x), normalise(y), sentences], schema=_MATCHES)}


def harvest_is_a(
    corpus: Corpus,
    output: Place,
    *,
    settings: TextSettings = TextSettings(),  # noqa: B008 (frozen)
    rank: int = DEFAULT_RANK,
    min_count: int = 1,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Writes `scores`, `factors` and the `triples` seen `min_count` times, and returns the manifest."""
    if rank < 1 or min_count < 1:
        raise LinkerError("--rank and --min-count must be 1 or more.")
    saved = {**asdict(settings), "rank": rank, "min_count": min_count}
    inputs = {"corpus": asdict(corpus.resource)}
    with write_output(
        output, HARVEST, inputs=inputs, settings=saved, overwrite=overwrite, resumable=True
    ) as out:
        record_counts(out, Sweep(HearstMiner(), settings, out.scratch).run(corpus))
        scores, factors = score_matches((out.scratch / "matches").read_table(_MATCHES), rank)
        kept = scores.filter(pc.field("count") >= min_count)
        triples = pa.table(
            {"subject": kept["x"], "predicate": pa.repeat(IS_A, len(kept)), "object": kept["y"]}
        )
        for name, table in (("scores", scores), ("factors", factors), ("triples", triples)):
            (out.folder / name / "part-00000.parquet").write_table(table)
        out.counts |= {"pairs": len(scores), "triples": len(triples)}
    return read_manifest(output)


def score_matches(matches: pa.Table, rank: int) -> tuple[pa.Table, pa.Table]:
    """Each matched pair with its scores, best first, and the factors that score any pair of its terms."""
    if not matches.num_rows:
        raise LinkerError(
            "No sentence of the corpus matches a Hearst pattern, such as 'animals such as cats'."
        )
    pairs = matches.group_by(["x", "y"]).aggregate([([], "count_all"), ("sentence", "min")])
    pairs = pairs.sort_by([("x", "ascending"), ("y", "ascending")])
    terms = pc.unique(pa.chunked_array([*pairs["x"].chunks, *pairs["y"].chunks]))
    x, y = (pc.index_in(pairs[end], terms).to_numpy() for end in "xy")
    count = pairs["count_all"].to_numpy()
    ppmi = np.maximum(0, np.log(count / np.bincount(x, count)[x] / np.bincount(y, count)[y] * count.sum()))

    as_x, as_y = _factorise(sparse.csr_array((ppmi, (x, y)), shape=(len(terms), len(terms))), rank)
    spmi = sum(left[x] * right[y] for left, right in zip(as_x.T, as_y.T, strict=True))
    scores = pa.table(
        [pairs["x"], pairs["y"], count, ppmi, spmi, pairs["sentence_min"]],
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
