"""Learned whitelists, against exhaustive search and against a NetworkX reference."""

import random
from itertools import combinations, pairwise

import pytest

from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import open_sources
from linker_spark.inference.predictor import Predictor
from linker_spark.models.training import train_model
from linker_spark.models.whitelist import data
from linker_spark.pairs.datasets import open_dataset
from tests.models.zoo import IS_A, edge_types, labelled
from tests.search.small_graphs import Facts, random_facts, random_pairs, reference_paths

SYNONYMY = [form.format(key) for key in ("alias", "label") for form in ("^-{}->", "<-{}-$")]


def listed(trained):
    return {edge_type for _, edge_type in trained.model.types}


def fit(graph, rows, **options):
    return train_model("whitelist", labelled(rows), None, open_sources(graphs=[graph]), **options)


def fit_zoo(zoo, **options):
    dataset = open_dataset(zoo.dataset)
    return train_model("whitelist", dataset.train, dataset.val, open_sources(paths=[zoo.paths]), **options)


def chains(folder, examples):
    """A graph in which each example's pair is joined by just the given chains of keys, all of one length."""
    edges, rows = [], []
    for n, (paths, label) in enumerate(examples):
        edges += [(f"x{n}", "label", f"id:X{n}"), (f"y{n}", "label", f"id:Y{n}")]
        for p, keys in enumerate(paths):
            nodes = [f"id:X{n}", *(f"id:{n}.{p}.{i}" for i in range(1, len(keys))), f"id:Y{n}"]
            edges += [(src, key, dst) for (src, dst), key in zip(pairwise(nodes), keys, strict=True)]
        rows.append((f"x{n}", f"y{n}", label))
    return Facts(edges).store(folder), rows


def random_examples(rng, count, keys):
    good = set(rng.sample(keys, len(keys) // 2))
    examples = [[rng.choices(keys, k=2) for _ in range(rng.randint(1, 3))] for _ in range(count)]
    return [(paths, any(set(own) <= good for own in paths) != (rng.random() < 0.2)) for paths in examples]


def f_score(accepted, labels, beta2):
    true = sum(a and label for a, label in zip(accepted, labels, strict=True))
    return (1 + beta2) * true / (beta2 * sum(labels) + sum(accepted))


@pytest.mark.parametrize(("seed", "beta2", "penalty"), [(0, 0.05, 0), (1, 1, 0), (2, 0.25, 0.1), (3, 2, 0.3)])
def test_the_whitelist_is_the_best_there_is_and_the_shortest_of_equals(tmp_path, seed, beta2, penalty):
    keys = list("abcdefghij")
    examples = random_examples(random.Random(seed), 60, keys)

    def fitness(chosen):
        accepted = [any(set(own) <= chosen for own in paths) for paths, _ in examples]
        score = f_score(accepted, [label for _, label in examples], beta2)
        return round(score - penalty * (len(chosen) + 2) / 12, 10), -len(chosen)

    trained = fit(*chains(tmp_path / "g", examples), match="shortest", beta2=beta2, regularization=penalty)
    best = max(fitness(set(chosen)) for size in range(11) for chosen in combinations(keys, size))
    assert fitness({key for key in keys if f"-{key}->" in listed(trained)}) == best
    assert len(listed(trained)) == 2 - best[1]


@pytest.mark.parametrize("match", ["listed", "shortest"])
@pytest.mark.parametrize("seed", range(4))
def test_training_and_prediction_accept_what_the_reference_accepts(tmp_path, seed, match):
    rng = random.Random(seed)
    facts = random_facts(rng)
    pairs = random_pairs(rng, facts, 80)
    rows = [(x, y, rng.random() < 0.6) for x, y in pairs]
    trained = fit(facts.store(tmp_path / "g"), rows, match=match, beta2=1, regularization=0)
    types = listed(trained)

    def accepts(x, y):
        if match == "listed":
            limit = trained.model.max_lengths["small"]
            naming = x.startswith("id:") + y.startswith("id:")
            return bool(reference_paths(facts, x, y, limit - naming * (limit < 16), types))
        synonyms = set(reference_paths(facts, x, y, 2, {*SYNONYMY, "same concept", "$"}))
        paths = reference_paths(facts, x, y, 8)
        return any(path in synonyms or set(edge_types(x, y, path)) <= types for path in paths)

    expected = [accepts(x, y) for x, y in pairs]
    assert Predictor(trained).predict(labelled(rows))["prediction"].to_pylist() == expected
    assert trained.training["fitted"]["f_beta"] == pytest.approx(
        f_score(expected, [row[2] for row in rows], 1)
    )


def test_listed_matching_finds_the_chain_that_a_shorter_path_hides(zoo):
    by_listed, by_shortest = fit_zoo(zoo), fit_zoo(zoo, match="shortest")
    assert listed(by_listed) == IS_A
    assert listed(by_shortest) == IS_A | {"<-likes-"}
    assert Predictor(by_listed).explain("cat9", "beast9").answer.steps == [
        "-label->",
        *["-is->"] * 3,
        "<-label-",
    ]


def test_synonyms_are_always_accepted_by_shortest_and_learned_by_listed(zoo):
    assert Predictor(fit_zoo(zoo, match="shortest")).explain("cat9", "kitty9").prediction is True
    assert Predictor(fit_zoo(zoo)).explain("cat9", "kitty9").answer.reason == "blocked by same concept"


def test_length_is_limited_only_where_long_chains_drift(tmp_path):
    short, long = [(["a"], True), (["aa"], True), (["b"], False)] * 6, [(["a" * 9], False)] * 6
    assert fit(*chains(tmp_path / "g", short)).model.max_lengths == {"small": 16}
    drifting = fit(*chains(tmp_path / "h", short + long))
    assert drifting.model.max_lengths == {"small": 8}
    assert drifting.training["fitted"]["precision"] == 1


def test_a_pair_with_too_many_path_types_to_list_is_judged_exactly(tmp_path):
    keys = [f"k{n:02}" for n in range(25)]
    rows = [(f"x{n}", f"y{n}", n < 3) for n in range(6)]
    edges = [(f"x{n}", "label", f"id:X{n}") for n in range(6)] + [
        (f"y{n}", "label", f"id:Y{n}") for n in range(6)
    ]
    edges += [(f"id:X{n}", "k24" if n < 3 else "k00", f"id:Y{n}") for n in range(6)]
    edges += [("from", "label", "id:0"), ("to", "label", "id:3")]
    edges += [(f"id:{i}", key, f"id:{i + 1}") for i in range(3) for key in keys]
    graph = Facts(edges).store(tmp_path / "g")
    trained = fit(graph, [*rows, ("from", "to", True)], match="shortest", regularization=0)
    assert (
        open_sources(graphs=[graph]).find(labelled([("from", "to", True)]).rows).pairs["layered"][0].as_py()
    )
    assert listed(trained) == {"^-label->", "-k24->", "<-label-$"}
    assert trained.training["fitted"]["recall"] == 1
    assert Predictor(trained).explain("from", "to").answer.steps[1:-1] == ["-k24->"] * 3


def test_the_plain_genetic_search_solves_an_easy_problem(zoo):
    assert listed(fit_zoo(zoo, optimiser="genetic", regularization=0.01)) == IS_A


def test_types_can_be_forced_in_and_out(zoo, tmp_path):
    assert listed(fit_zoo(zoo, include=["part"])) >= {"-part->"}
    assert listed(fit_zoo(zoo, match="shortest", exclude=["likes"])) == IS_A
    (tmp_path / "in.txt").write_text("zoo\t<-part-\nsame concept\n")
    assert listed(fit_zoo(zoo, include=[str(tmp_path / "in.txt")])) >= {"<-part-", "same concept"}
    with pytest.raises(LinkerError, match="names no edge type"):
        fit_zoo(zoo, exclude=["-hates->"])
    with pytest.raises(LinkerError, match="both --include and --exclude"):
        fit_zoo(zoo, include=["-is->"], exclude=["is"])


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    examples = random_examples(random.Random(0), 600, [f"k{n}" for n in range(16)])
    return chains(tmp_path_factory.mktemp("noisy") / "g", examples)


def test_learning_from_a_sample_is_corrected_on_all_the_data(noisy, monkeypatch):
    options = {"match": "shortest", "regularization": 0}
    whole = fit(*noisy, **options)
    monkeypatch.setattr(data, "MAX_SAMPLED_PAIRS", 40)
    assert fit(*noisy, **options).model.types == whole.model.types


def test_the_order_of_rows_changes_nothing(noisy):
    graph, rows = noisy
    assert fit(graph, rows, match="shortest").model == fit(graph, rows[::-1], match="shortest").model


def test_shards_in_threads_give_the_same_model(noisy, zoo, monkeypatch):
    monkeypatch.setattr(data, "MAX_SAMPLED_PAIRS", 100)
    whole = fit(*noisy, match="shortest", regularization=0.01), fit_zoo(zoo)
    monkeypatch.setattr("linker_spark.models.whitelist.loading.PAIRS_PER_SHARD", 50)
    sharded = fit(*noisy, match="shortest", regularization=0.01), fit_zoo(zoo)
    assert [(own.model, own.training) for own in sharded] == [(own.model, own.training) for own in whole]


def test_fitness_on_spark_equals_fitness_in_place(spark, noisy, monkeypatch):
    monkeypatch.setattr(data, "MAX_SAMPLED_PAIRS", 100)
    monkeypatch.setattr("linker_spark.models.whitelist.loading.PAIRS_PER_SHARD", 200)
    here, there = (
        fit(*noisy, match="shortest", regularization=0.01, fitness=way) for way in ("local", "spark")
    )
    assert here.model == there.model
    assert here.training["fitted"] == there.training["fitted"]


@pytest.mark.slow
def test_listed_rounds_on_spark_equal_those_in_place(spark, zoo):
    here, there = (fit_zoo(zoo, fitness=way) for way in ("local", "spark"))
    assert here.model == there.model
    assert there.training["cross_validated"]["recall"] == 1
