"""The optimiser's training scores, and the time of sweeps and fits as whole processes beside the floor."""

import random
import resource
import tempfile
from functools import partial
from itertools import product

from harness import LINKER, time_command, time_floor
from paper_data import ALL_GRAPHS, DATASETS, WITH_WIKIDATA, WORDNET, data_parser, open_workbench

from linker_spark.evaluation.scoring import evaluate
from linker_spark.experiments.workbench import Workbench
from linker_spark.inference.predictor import Predictor
from linker_spark.models.training import train_model
from linker_spark.pipelines.build_graph import build_graph
from linker_spark.readers.settings import ReadSettings

SEEDS = range(5)
PROPER = "proper2015"
SIDE, LINKS, ROWS = 300, 3000, 500  # of the dense graph and its pairs


def optima(workbench: Workbench) -> None:
    cases = [(dataset, WORDNET, beta2) for beta2 in (0.05, 1) for dataset in DATASETS]
    for dataset, graphs, beta2 in [*cases, (PROPER, WITH_WIKIDATA, 0.3), (PROPER, ALL_GRAPHS, 0.3)]:
        train, sources = workbench.dataset(dataset).train, workbench.sources(dataset, graphs)
        options = {"match": "shortest", "beta2": beta2, "regularization": 0}
        found = {}
        for optimiser, seeds in (("memetic", SEEDS), ("genetic", SEEDS[:1])):
            fits = [
                train_model("whitelist", train, None, sources, seed=s, optimiser=optimiser, **options)
                for s in seeds
            ]
            scores = [fit.training["fitted"]["f_beta"] for fit in fits]
            found[optimiser] = " to ".join(
                dict.fromkeys(f"{score:.4f}" for score in (min(scores), max(scores)))
            )
        print(f"{dataset}, {len(graphs)} graphs, β² = {beta2}: {found}", flush=True)


def times(workbench: Workbench) -> None:
    floor = time_floor(3)
    print(f"floor: {floor:.1f} s")
    output = workbench.scratch / "output"

    def timed(command: str, dataset: str, graphs: tuple[str, ...], match: str) -> str:
        paths = [source.stored.folder for source in workbench.sources(dataset, graphs).by_name.values()]
        output.delete()
        flags = ["--paths", *paths, "--dataset", workbench.find(dataset, "pairs"), "--match", match]
        seconds = time_command([LINKER, command, *flags, "--output", output])
        case = f"{command} {dataset}, {len(graphs)} graphs, {match}"
        return f"{case}: {seconds:.1f} s, {seconds / floor:.2f} floors"

    timed("train", PROPER, WORDNET, "listed")  # so that no timing includes numba's first compilation
    for dataset, graphs in (("levy2014", WORDNET), (PROPER, ALL_GRAPHS)):
        print(timed("sweep", dataset, graphs, "shortest"), flush=True)
    for dataset, graphs in [*((dataset, WORDNET) for dataset in DATASETS), (PROPER, ALL_GRAPHS)]:
        for match in ("shortest", "listed"):
            timing = timed("train", dataset, graphs, match)
            scores = evaluate(Predictor(output), workbench.dataset(dataset).test).metrics
            print(
                timing,
                "test P {precision:.3f} R {recall:.3f} F1 {f1:.3f}".format(**scores),
                sep="; ",
                flush=True,
            )


def dense(workbench: Workbench, parallel: int) -> None:
    rng = random.Random(0)
    links = rng.sample(list(product(range(SIDE), repeat=2)), LINKS)
    rows = (f"a{rng.randrange(SIDE)}\tb{rng.randrange(SIDE)}\t{rng.random() < 0.5}\n" for _ in range(ROWS))
    (workbench.scratch / "pairs" / "train.tsv").write_text("".join(rows))
    for types in (parallel, 5 * parallel):
        folder = workbench.scratch / str(types)
        edges = (f"a{a}\tp{k}\tb{b}\n" for a, b in links for k in rng.sample(range(types), parallel))
        (folder / "edges.tsv").write_text("".join(edges))
        build_graph([folder / "edges.tsv"], folder / "graph", ReadSettings("triples"))
        flags = ["--graph", folder / "graph", "--dataset", workbench.scratch / "pairs"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        time_command([LINKER, "train", *flags, "--output", folder / "model"])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(f"{parallel} of {types} types on each link: {seconds:.1f} CPU s", flush=True)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("part", choices=["optima", "times", "dense"])
    parser.add_argument("--parallel", type=int, default=12, help="for dense: edge types on each link")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"optima": optima, "times": times, "dense": partial(dense, parallel=args.parallel)}
        parts[args.part](open_workbench(args, scratch))


if __name__ == "__main__":
    main()
