import random

import pytest

from linker_spark.evidence.paths import Evidence
from linker_spark.evidence.sources import open_sources
from linker_spark.io.storage import locate
from linker_spark.models.whitelist.matching import Matcher
from linker_spark.search import dispatch
from tests.models.zoo import edge_types
from tests.search.small_graphs import pair_table, random_facts, random_pairs


@pytest.mark.parametrize("seed", range(6))
def test_the_nearest_path_has_the_fewest_unlisted_steps(tmp_path, seed, monkeypatch):
    monkeypatch.setattr(dispatch, "chunk_size", lambda _: 7)
    rng = random.Random(seed)
    facts = [random_facts(rng) for _ in range(2)]
    graphs = [own.store(tmp_path / name, name) for own, name in zip(facts, "gh", strict=True)]
    pairs = pair_table(sorted({pair for own in facts for pair in random_pairs(rng, own, 60)}))
    paths = Evidence(pairs, open_sources(graphs=graphs)).paths.to_pylist()

    def types_of(path):
        return edge_types(path["x"], path["y"], path["steps"]) + ["same concept"] * path["same_concept"]

    listed = {t for t in sorted({t for path in paths for t in types_of(path)}) if rng.random() < 0.4}
    matcher = Matcher(frozenset(("", edge_type) for edge_type in listed), "listed", {})
    predictions = matcher.predict(Evidence(pairs, open_sources(graphs=graphs, scratch=locate(tmp_path))))

    def distance(path):
        return (
            sum(t not in listed for t in types_of(path)),
            len(path["steps"]),
            path["resource"],
            path["steps"],
        )

    rejected = [
        path for path in sorted(paths, key=distance, reverse=True) if not predictions.labels[path["pair"]]
    ]
    shown = {
        path["pair"]: path
        for path in predictions.witnesses.to_pylist()
        if not predictions.labels[path["pair"]]
    }
    assert shown == {path["pair"]: path for path in rejected} != {}
