import random
import tracemalloc

import numpy as np
import pytest

from linker_spark.errors import LinkerError
from linker_spark.evaluation.scoring import evaluate
from linker_spark.evidence.paths import Evidence
from linker_spark.evidence.sources import default_sources, open_sources
from linker_spark.experiments.kinds.hybrid import calibration_error
from linker_spark.inference.predictor import Predictor
from linker_spark.models.hybrid import inputs as encodings
from linker_spark.models.hybrid import model as hybrid
from linker_spark.models.hybrid import path_table, reader, regression, routes
from linker_spark.models.hybrid.inputs import TermInputs
from linker_spark.models.hybrid.kernels import Kernels
from linker_spark.models.training import train_model
from linker_spark.pairs.files import distinct_pairs
from linker_spark.pipelines.extract_text_paths import extract_text_paths
from linker_spark.runtime.extras import MissingExtraError
from linker_spark.runtime.on_spark import OnSpark
from linker_spark.text.corpus.store import Corpus
from tests.models.zoo import labelled, linker
from tests.search.small_graphs import Facts, pair_table
from tests.text.corpus.parsed_text import conllu

PATHS_ALONE = ("--method", "hybrid", "--vectors", "none", "--reader", "none")


class World:
    """Only the graph tells `kind`, only a sentence `has`, and only y's vector `near` from `far`."""

    def __init__(self, folder):
        draw = random.Random(0)
        self.rows = [(f"x{i}", f"y{i}", draw.choice(["kind", "has", "near", "far"])) for i in range(300)]
        edges = [(term, "label", f"id:{term}") for row in self.rows for term in row[:2]]
        edges += [(f"id:{x}", "is", f"id:{y}") for x, y, label in self.rows if label == "kind"]
        self.graph, self.vectors = Facts(edges).store(folder / "graph", "kinds"), folder / "vectors.txt"
        text = [f"{x}/NOUN/nsubj/2 has/VERB/ROOT/0 {y}/NOUN/dobj/2" for x, y, r in self.rows if r == "has"]
        (folder / "text.conllu").write_text(conllu(*text))
        pairs = distinct_pairs([labelled(self.rows)])
        self.text = extract_text_paths(Corpus.open([folder / "text.conllu"]), pairs, folder / "paths")
        sides = {y: {"near": 1, "far": -1}.get(label) or draw.choice([1, -1]) for _, y, label in self.rows}
        lines = (f"{t} {sides.get(t, 0)} {draw.gauss(0, 0.2)} 1\n" for row in self.rows for t in row[:2])
        self.vectors.write_text("".join(lines))
        self.test = labelled(self.rows[200:])

    def train(self, **options):
        sources = open_sources(paths=[self.text], graphs=[self.graph])
        options = {"vectors": str(self.vectors), "reader": "none"} | options
        return train_model("hybrid", labelled(self.rows[:200]), None, sources, **options)

    def evaluate(self, model, **keywords):
        return evaluate(Predictor(model, paths=[self.text], **keywords), self.test)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


def test_each_kind_of_evidence_decides_the_class_that_only_it_can_tell(world):
    evaluation = world.evaluate(world.train())
    assert evaluation.metrics["f1"] > 0.97
    deciders = {"kind": "kinds", "has": world.text.resources[0].name}
    for row, (x, y, label) in enumerate(world.rows[200:]):
        answer = evaluation.answer(row)
        if label in deciders:
            assert answer.reason.startswith(f"decided by {deciders[label]} (")
            assert (f"{x.upper()} -is-> {y.upper()}" if label == "kind" else f"{x} has {y}") in answer.path
        else:
            assert answer.path is None
            assert "term vectors +" in answer.reason
    assert world.evaluate(world.train(vectors="none")).metrics["f1"] < 0.85


def test_a_saved_model_gives_the_same_answers_and_a_damaged_one_is_refused(world, tmp_path):
    trained = world.train()
    trained.save(tmp_path / "model")
    assert world.evaluate(tmp_path / "model").answers == world.evaluate(trained).answers
    nothing = Evidence(pair_table([("a", "b")])[:0], Predictor(trained).sources)
    assert not len(trained.model.predict(nothing).labels)
    archive = tmp_path / "model" / "hybrid.npz"
    archive.write_bytes(archive.read_bytes()[:2000])
    with pytest.raises(LinkerError, match=r"hybrid\.npz.*damaged"):
        Predictor(tmp_path / "model")


def test_pairs_beyond_one_block_are_learned_in_several(world, monkeypatch):
    monkeypatch.setattr(regression, "MAX_IN_ONE_BLOCK", 100)
    monkeypatch.setattr(regression, "BLOCK_ROWS", 60)
    trained = world.train()
    fitted = trained.model.classifier.regression
    assert [len(blocks) for blocks in fitted.blocks] == [4, 4, 4]
    for partition, blocks in zip(fitted.partitions, fitted.blocks, strict=True):
        routed = partition.block_of_rows(fitted.inputs)
        assert all((routed[block.rows] == number).all() for number, block in enumerate(blocks))
    assert world.evaluate(trained).metrics["f1"] > 0.95


def test_executors_give_the_driver_s_scores(spark, world):
    trained = world.train()
    sources = open_sources(paths=[world.text], recorded=trained.sources)
    evidence = Evidence(distinct_pairs([world.test]), sources)
    shares = [evidence.take(rows) for rows in np.array_split(np.arange(len(evidence)), 2)]
    spread = np.concatenate([own.probabilities for own in OnSpark().run(trained.model.predict, shares)])
    assert spread == pytest.approx(trained.model.predict(evidence).probabilities, abs=1e-3)


def test_the_size_of_a_batch_changes_no_answer(world, monkeypatch):
    expected = world.evaluate(world.train()).answers
    monkeypatch.setattr(routes, "PAIRS_AT_ONCE", 70)
    monkeypatch.setattr(encodings, "_PAIRS_BETWEEN_PRUNINGS", 30)
    answers = world.evaluate(world.train()).answers
    assert [(a.prediction, a.path) for a in answers] == [(a.prediction, a.path) for a in expected]
    assert [a.score for a in answers] == pytest.approx([a.score for a in expected], abs=1e-4)


def parallel_links(folder, types):
    """200 pairs, each joined in two steps by any of `types` types. Only the true ones have `is` too."""
    rows, edges = [(f"x{n}", f"y{n}", n % 2 == 0) for n in range(200)], []
    for x, y, label in rows:
        edges += [(x, "label", f"id:{x}"), (y, "label", f"id:{y}")]
        for key in [*(f"k{n}" for n in range(types)), *["is"] * label]:
            edges += [(f"id:{x}", key, f"id:{x}{y}"), (f"id:{x}{y}", key, f"id:{y}")]
    return labelled(rows), open_sources(graphs=[Facts(edges).store(folder)])


def test_no_python_object_is_held_for_each_path(tmp_path):
    def peak(types):
        file, sources = parallel_links(tmp_path / str(types), types)
        train_model("hybrid", file.take(np.arange(10)), None, sources, vectors="none", reader="none")
        tracemalloc.start()
        trained = train_model("hybrid", file, None, sources, vectors="none", reader="none")
        trained.model.predict(Evidence(distinct_pairs([file]), sources))
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    added_paths = 200 * 2 * (5**2 - 1)  # at least, since the shortest paths also keep to one way
    assert peak(5) - peak(1) < 200 * added_paths


def test_a_pair_keeps_its_commonest_paths_and_rare_features_are_forgotten(tmp_path, monkeypatch):
    file, sources = parallel_links(tmp_path / "graph", 3)
    evidence = Evidence(distinct_pairs([file]), sources)
    monkeypatch.setattr(path_table, "MAX_PATHS", 10)
    for pair, findings in enumerate(routes.find_routes(evidence, sources.graph_names)[0]):
        if pair < 4:
            rows = [row for row in evidence.paths.to_pylist() if row["pair"] == pair]
            expected = sorted(rows, key=lambda row: (-row["count"], row["steps"]))[:10]
            shortest = [own.read_row() for own in findings.routes if own.way == routes.EITHER_WAY]
            assert [row | {"pair": pair} for row in shortest] == expected
    monkeypatch.setattr(path_table, "MAX_PATHS", 60)
    monkeypatch.setattr(encodings, "MAX_COUNTED_FEATURES", 40)
    trained = train_model("hybrid", file, None, sources, vectors="none", reader="none")
    assert len(trained.model.classifier.resources[0].vocabulary) == 20
    assert trained.training["cross_validated"]["precision"] == 1


def test_left_out_scores_equal_those_of_fitting_without_the_pair_and_its_reverse(monkeypatch):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((15, 4))
    inputs = TermInputs(
        vectors / np.linalg.norm(vectors, axis=1, keepdims=True), rng.integers(15, size=(80, 2))
    )
    kernels = np.array(list(Kernels(inputs).against(inputs)), float)
    assert all(np.linalg.eigvalsh(kernel).min() > -1e-3 for kernel in kernels)
    weights = rng.random(len(kernels)).astype(np.float32)
    monkeypatch.setattr(regression, "tune", lambda *_: ([weights], 0.5))
    targets = np.eye(2)[np.arange(80) % 2]
    reverses = np.where(np.arange(80) < 40, np.arange(80) ^ 1, -1)
    groups = inputs.ends % 3
    model, [left_out], [unseen] = regression.Regression.fit([inputs], targets, reverses, groups)

    kernel, signs = np.tensordot(weights, kernels, 1) + 1, 2 * targets - 1
    noisy = kernel + 0.5 * np.eye(80)
    for row in range(80):
        rest = ~np.isin(np.arange(80), [row, reverses[row]])
        expected = kernel[row, rest] @ np.linalg.solve(noisy[rest][:, rest], signs[rest])
        assert left_out[row] == pytest.approx(expected, abs=2e-3)
        strangers = ~(groups == groups[row, 0]).any(axis=1)
        expected = kernel[row, strangers] @ np.linalg.solve(noisy[strangers][:, strangers], signs[strangers])
        is_scored = groups[row, 0] == groups[row, 1]
        assert unseen[row] == pytest.approx(expected if is_scored else [np.nan] * 2, abs=2e-3, nan_ok=True)
    assert model.score([inputs]).totals[0] == pytest.approx(kernel @ np.linalg.solve(noisy, signs), abs=2e-3)


def test_probabilities_are_calibrated_and_precision_is_kept(tmp_path):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, np.pi, 4800)
    labels = rng.random(len(angles)) < 1 / (1 + np.exp(-4 * np.cos(angles)))
    file = tmp_path / "vectors.txt"
    file.write_text("y 1 1\n" + "".join(f"x{i} {np.cos(a)} {np.sin(a)}\n" for i, a in enumerate(angles)))
    rows = [(f"x{i}", "y", bool(label)) for i, label in enumerate(labels)]

    def tested(**options):
        options |= {"vectors": str(file), "reader": "none"}
        trained = train_model("hybrid", labelled(rows[:800]), None, open_sources(), **options)
        evaluation = evaluate(Predictor(trained), labelled(rows[800:]))
        return evaluation.metrics, np.array([evaluation.answer(row).score for row in range(4000)])

    plain, scores = tested()
    assert calibration_error(np.column_stack([1 - scores, scores]), labels[800:]) < 0.03
    assert plain["precision"] < 0.92
    precise = tested(min_precision=0.95)[0]
    assert precise["precision"] >= 0.95
    assert precise["recall"] > 0.4
    lenient = tested(min_precision=0.8)[0]
    assert 0.8 <= lenient["precision"] < 0.86
    assert lenient["recall"] > 0.9
    with pytest.raises(LinkerError, match="cannot promise"):
        tested(min_precision=0.999)
    rare = tested(prevalence=0.1)[1]
    share = labels[:800].mean()
    assert rare / (1 - rare) == pytest.approx(scores / (1 - scores) / 9 * (1 - share) / share, rel=1e-3)


def test_the_commands_work_and_find_the_chain_that_a_shorter_path_hides(zoo, tmp_path, capsys):
    assert zoo.train(tmp_path / "model", *PATHS_ALONE) == 0
    assert zoo.evaluate(tmp_path / "model", tmp_path / "scores")["f1"] == 1
    assert "Top paths" in (tmp_path / "scores" / "report.html").read_text()
    capsys.readouterr()
    assert linker("explain", "--model", tmp_path / "model", "cat10", "beast10") == 0
    assert "decided by zoo" in capsys.readouterr().out
    predictor = Predictor(tmp_path / "model")
    plural = predictor.explain("big lion10", "mammal10s").answer
    assert (plural.x_matched, plural.y_matched) == ("lion10", "mammal10")
    assert predictor.explain("lion10", "beast10").answer.steps == ["-label->", *["-is->"] * 3, "<-label-"]
    assert predictor.explain("elf", "cat10").answer.unknown == ["elf"]


def test_wordnet_routes_start_from_each_sense_and_weigh_its_rank():
    pairs = pair_table([("cats", "animal"), ("cat", "vehicle"), ("id:02121620-n", "feline"), ("car", "auto")])
    [[animal, vehicle, concept, synonyms]] = routes.find_routes(
        Evidence(pairs, default_sources()), ["wordnet"]
    )

    def chain(findings):
        return max((r for r in findings.routes if r.share and r.way == routes.ALONG), key=lambda r: r.weight)

    assert chain(animal).steps == ("-WN_HYPERNYM->",) * 7
    assert chain(animal).read_row()["via_names"][::7] == ["cat.n.01", "animal.n.01"]
    assert chain(animal).weight == 1 > 0.5 > chain(vehicle).weight
    assert chain(concept).read_row()["steps"] == ["-WN_HYPERNYM->", "<-WN_to_sense-"]
    assert chain(concept).read_row()["via_names"] == ["feline.n.01"]
    assert [r.read_row()["via_names"] for r in synonyms.routes if r.share and not r.steps] == [["car.n.01"]]


def test_without_the_text_extra_it_learns_from_paths_alone(zoo, tmp_path, monkeypatch, capsys):
    def missing(_):
        raise MissingExtraError("no torch")

    monkeypatch.setattr(reader, "load_reader", missing)
    monkeypatch.setattr("linker_spark.text.vectors.load_vectors", missing)
    assert zoo.train(tmp_path / "model", "--method", "hybrid") == 0
    assert "A hybrid of zoo, true from" in capsys.readouterr().out
    assert zoo.train(tmp_path / "asked", "--method", "hybrid", "--reader", "some/model") == 1
    assert linker("train", "--method", "hybrid", "--dataset", zoo.dataset, "--output", tmp_path / "none") == 1
    assert "has no evidence" in capsys.readouterr().err


def test_what_it_cannot_do_is_refused(world, monkeypatch):
    with pytest.raises(LinkerError, match="true and false labels"):
        world.train(min_precision=0.9)
    monkeypatch.setattr(hybrid, "MAX_PAIRS", 199)
    with pytest.raises(LinkerError, match="at most 199 pairs"):
        world.train()


@pytest.mark.text
def test_the_reader_tells_which_term_is_the_wider_one(tmp_path):
    hub = pytest.importorskip("huggingface_hub")
    try:
        hub.hf_hub_download(hybrid.DEFAULT_READER, "config.json")
    except OSError:
        pytest.skip("the hub does not serve the default reader")
    kinds = {
        "animal": "dog horse rabbit tiger",
        "fruit": "apple mango peach cherry",
        "tool": "hammer wrench drill chisel",
        "colour": "red green purple yellow",
        "vehicle": "truck tractor sedan bus",
        "sport": "tennis soccer golf hockey",
        "metal": "copper zinc iron silver",
        "tree": "oak maple birch pine",
    }
    pairs = [(x, y) for y, xs in kinds.items() for x in xs.split()]
    rows = [row for x, y in pairs for row in ((x, y, True), (y, x, False))]
    train_model("hybrid", labelled(rows[:48]), None, open_sources(), vectors="none").save(tmp_path / "model")
    evaluation = evaluate(Predictor(tmp_path / "model"), labelled(rows[48:]))
    assert evaluation.metrics["accuracy"] > 0.85
    assert evaluation.answer(0).reason.startswith("decided by the reader")


@pytest.mark.text
def test_a_reader_gives_the_same_states_without_the_far_positions(tmp_path, monkeypatch):
    library = pytest.importorskip("transformers")
    library.set_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
    positions = {"relative_attention": True, "position_buckets": 256, "pos_att_type": ["p2c", "c2p"]}
    config = library.DebertaV2Config(**sizes, **positions, initializer_range=0.3)
    library.DebertaV2Model(config).save_pretrained(tmp_path)
    library.AutoTokenizer.from_pretrained("cross-encoder/ms-marco-MiniLM-L6-v2").save_pretrained(tmp_path)
    pairs = [("cat", "animal"), ("a very long name " * 30, "{y} | z"), ("animal", "cat")]
    narrow = reader.load_reader(str(tmp_path)).read(pairs, reader.QUESTIONS[0])
    trained_with = reader.load_reader(str(tmp_path)).name
    monkeypatch.setattr(reader, "_drop_far_positions", lambda model: None)
    (tmp_path / "notes.txt").write_text("Another version of the folder is loaded anew.")
    with pytest.raises(LinkerError, match="has changed since the model was trained"):
        reader.load_reader(trained_with)
    assert narrow == pytest.approx(
        reader.load_reader(str(tmp_path)).read(pairs, reader.QUESTIONS[0]), abs=0.01
    )
    assert narrow[0] != pytest.approx(narrow[2], abs=0.01)
    library.T5Model(library.T5Config(d_model=8, d_ff=8, num_layers=1)).save_pretrained(tmp_path)
    with pytest.raises(LinkerError, match="has a decoder"):
        reader.load_reader(str(tmp_path))
