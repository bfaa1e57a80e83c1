"""`lexical-split`: labelled pairs in, a dataset whose splits share no term out."""

import pyarrow as pa

from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Place
from linker_spark.pairs.files import read_pairs
from linker_spark.pairs.splits import split_lexically

DATASET = "dataset"
_STRADDLING = "terms in two splits"


def lexical_split(
    pairs: Place, output: Place, *, seed: int = 0, overwrite: bool = False
) -> tuple[dict[str, int], int]:
    """Writes a dataset folder, and returns the rows of each split, and how many fit none."""
    file = read_pairs(pairs, labelled=True)
    with write_output(
        output, DATASET, inputs={}, settings={"seed": seed}, overwrite=overwrite, reads=[pairs]
    ) as out:
        for name, split in split_lexically(file, seed).items():
            # Parquet, because delimited files get an apostrophe before a term such as "-ism".
            columns = [split.x, split.y, split.written_labels]
            (out.folder / f"{name}.parquet").write_table(pa.table(columns, ["x", "y", "label"]))
            out.counts[name] = len(split)
        out.rejected[_STRADDLING] = len(file) - sum(out.counts.values())
    return out.counts, out.rejected[_STRADDLING]
