"""The counting kernels and the reduction, against plain Python sets."""

from itertools import product

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from linker_spark import schemas
from linker_spark.evidence.path_types import path_types
from linker_spark.models.whitelist.path_sets import PathSets
from linker_spark.models.whitelist.reduction import reduce
from linker_spark.steps import SAME_CONCEPT
from tests.models.zoo import edge_types

TYPES = 7
EVERY_WHITELIST = np.array(list(product([False, True], repeat=TYPES)))  # more than one word's worth
path = st.frozensets(st.integers(0, TYPES - 1), min_size=1, max_size=4)
examples = st.lists(
    st.tuples(st.lists(path, max_size=4), st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=12
)


def as_arrays(pairs):
    paths = [(number, own) for number, (paths, _, _) in enumerate(pairs) for own in paths]
    entries = np.array([(i, t) for i, (_, own) in enumerate(paths) for t in [*own, *own]], int).reshape(-1, 2)
    pair = np.array([number for number, _ in paths], int)
    return PathSets.from_entries(pair, *entries.T), np.array([counts for _, *counts in pairs])


def reference_counts(pairs, whitelist):
    listed = set(np.flatnonzero(whitelist))
    accepted = [counts for paths, *counts in pairs if any(own <= listed for own in paths)]
    return np.array(accepted, int).reshape(-1, 2).sum(axis=0)


@settings(max_examples=60)
@given(examples)
def test_a_population_is_counted_as_each_whitelist_would_be(pairs):
    paths, rows = as_arrays(pairs)
    expected = [reference_counts(pairs, whitelist) for whitelist in EVERY_WHITELIST]
    assert np.array_equal(paths.count(EVERY_WHITELIST, rows), expected)


@settings(max_examples=60)
@given(examples, st.sampled_from(range(len(EVERY_WHITELIST))))
def test_flips_are_the_changes_that_each_single_type_makes(pairs, number):
    (paths, rows), whitelist = as_arrays(pairs), EVERY_WHITELIST[number]
    neighbours = whitelist ^ np.eye(TYPES, dtype=bool)
    expected = [reference_counts(pairs, each) - reference_counts(pairs, whitelist) for each in neighbours]
    assert np.array_equal(paths.flips(whitelist, rows), expected)


@settings(max_examples=60)
@given(examples)
def test_reduction_keeps_the_counts_of_every_whitelist_worth_having(pairs):
    paths, rows = as_arrays(pairs)
    forced, banned = np.arange(TYPES) == 0, np.arange(TYPES) == 1
    useful = {0}.union(*(own for paths, true, _ in pairs for own in paths if true and 1 not in own))
    population = np.array([w for w in EVERY_WHITELIST if w[0] and set(np.flatnonzero(w)) <= useful])
    problem = reduce(paths, rows, forced, banned)
    counts = problem.paths.count(population, problem.rows) + problem.settled
    assert np.array_equal(counts, [reference_counts(pairs, whitelist) for whitelist in population])


def test_reduction_drops_supersets_and_merges_equal_pairs():
    pairs = [([{0}, {0, 1}], 1, 0), ([{0}], 2, 1), ([{2}], 0, 1)]
    problem = reduce(*as_arrays(pairs), np.zeros(TYPES, bool), np.zeros(TYPES, bool))
    assert problem.paths.types.tolist() == [0]
    assert problem.rows.tolist() == [[3, 1]]


end = st.sampled_from(["term", "id:Q1"])
steps = st.lists(st.sampled_from(["-a->", "<-a-", "-b->"]), max_size=4)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(end, end, st.sampled_from("rs"), steps, st.sampled_from([True, False, None])), max_size=6
    )
)
def test_marking_many_paths_agrees_with_marking_one(rows):
    names = ("x", "y", "resource", "steps", "same_concept")
    marked = path_types(
        pa.Table.from_pylist([dict(zip(names, row, strict=True)) for row in rows], schemas.PATHS)
    )
    for number, (x, y, resource, own, same_concept) in enumerate(rows):
        expected = edge_types(x, y, own) + [SAME_CONCEPT] * bool(same_concept)
        assert [marked.vocabulary[t] for t in marked.type[marked.path == number]] == [
            (resource, t) for t in expected
        ]
