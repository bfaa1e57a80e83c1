"""Whether `--min-precision` keeps its promise on test pairs, over reshuffled splits."""

import statistics
import tempfile

from paper_data import ALL_GRAPHS, data_parser, open_workbench

from linker_spark.errors import LinkerError
from linker_spark.evaluation.curves import score, scored_split
from linker_spark.models.training import train_model
from linker_spark.pairs.datasets import open_dataset
from linker_spark.pairs.files import read_pairs


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--graphs", type=int, default=1, help="how many of the five, WordNet first")
    parser.add_argument("--precision", type=float, default=0.85)
    parser.add_argument("--match", default="shortest")
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 20), metavar=("FROM", "TO"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workbench = open_workbench(args, scratch)
        rows = read_pairs(workbench.find(args.dataset, "pairs"), labelled=True)
        sources = workbench.sources(args.dataset, ALL_GRAPHS[: args.graphs])
        points = []
        for seed in range(*args.seeds):
            split = open_dataset(rows, seed)
            options = {"match": args.match, "min_precision": args.precision}
            try:
                trained = train_model("whitelist", split.train, split.val, sources, seed=seed, **options)
            except LinkerError as error:
                print(f"split {seed}: {error}")
                continue
            points.append(score(trained.model, scored_split(split, sources), f"split {seed}"))
            print("{label}: precision {precision:.3f}, recall {recall:.3f}".format(**points[-1]), flush=True)
    precision, recall = (statistics.mean(point[name] for point in points) for name in ("precision", "recall"))
    print(f"{args.dataset}: mean precision {precision:.3f} and recall {recall:.3f} over {len(points)} splits")


if __name__ == "__main__":
    main()
