"""The paths of a table of pairs, as a paths folder. `pipelines.extract_text_paths` has the whole job."""

from dataclasses import asdict

import pyarrow as pa

from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Place
from linker_spark.runtime.in_place import InPlace
from linker_spark.search.stored import PATHS, StoredPaths, describe_parts, pairs_fingerprint
from linker_spark.text.corpus.path_search import write_text_paths
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus


def extract_text_paths(
    corpus: Corpus, pairs: pa.Table, output: Place, *, overwrite: bool = False
) -> StoredPaths:
    """Stores the paths of normalised pairs, with the default settings."""
    settings, inputs = TextSettings(), {"corpus": asdict(corpus.resource), "pairs": pairs_fingerprint(pairs)}
    with write_output(
        output, PATHS, inputs=inputs, settings=asdict(settings), overwrite=overwrite, resumable=True
    ) as out:
        parts, counts = write_text_paths(corpus, InPlace().rows(pairs), settings, out.scratch, out.folder)
        counts.record(out)
        describe_parts(out, [corpus.resource], {corpus.name: parts})
    return StoredPaths(output)
