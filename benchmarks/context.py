"""Scores the ready-made is-a whitelist on terms of two senses, with and without their sentences.

    python benchmarks/context.py [dev|test]

The cases in data/context.tsv are model-labelled. Each sentence has a true pair, and a false pair that
would be true of the term's other sense. Settings are chosen on `dev`, whose terms are not in `test`.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import Predictor, schemas
from linker_spark.graph.store import open_graph
from linker_spark.pairs.files import PairFile, read_pairs


def first_noun_senses(terms: pa.Array) -> pa.Array:
    folder = open_graph("wordnet").folder
    nodes, edges = (folder / "nodes").read_table(schemas.NODES), (folder / "edges").read_table(schemas.EDGES)
    first = edges.filter(pc.equal(edges["rank"], 1))
    term, concept = (nodes["key"].take(pc.index_in(first[end], nodes["id"])) for end in ("src", "dst"))
    is_noun = pc.ends_with(concept, "-n")
    chosen = concept.filter(is_noun).take(pc.index_in(terms, term.filter(is_noun)))
    return pc.binary_join_element_wise("id:", chosen, "").combine_chunks()


def scores(cases: PairFile, answers: pa.Table) -> str:
    truth, said = pc.equal(cases.labels, "true").to_numpy(False), answers["prediction"].to_numpy()
    right = (truth & said).sum()
    precision, recall = right / said.sum(), right / truth.sum()
    return f"accuracy {(truth == said).mean():.3f}, precision {precision:.3f}, recall {recall:.3f}"


def cases_of(split: str) -> PairFile:
    cases = read_pairs(Path(__file__).with_name("data") / "context.tsv", labelled=True)
    return cases.take(np.flatnonzero(pc.equal(cases.rows["split"], split).to_numpy()))


def main() -> None:
    cases, predictor = cases_of(sys.argv[1] if sys.argv[1:] else "test"), Predictor("is-a")
    print(f"{len(cases)} pairs in {len(cases) // 2} sentences")
    print("every sense:", scores(cases, predictor.predict(cases)))
    print("first sense:", scores(cases, predictor.predict_terms(first_noun_senses(cases.x), cases.y)))
    print("in context: ", scores(cases, predictor.predict(cases, "sentence")))


if __name__ == "__main__":
    main()
