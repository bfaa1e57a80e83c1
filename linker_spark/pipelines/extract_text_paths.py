"""The `extract-text-paths` job: a corpus in, and the paths of given pairs or a harvest of is-a pairs out."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.io.outputs import read_manifest, write_output
from linker_spark.io.storage import Place, listed
from linker_spark.pairs.rows import all_terms, read_pair_rows
from linker_spark.runtime.in_place import InPlace
from linker_spark.search.stored import PATHS, StoredPaths, count_and_fingerprint, describe_parts
from linker_spark.text.corpus.counting import count_in_corpus
from linker_spark.text.corpus.path_search import write_text_paths
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus

HARVEST = "is-a pairs"
_DEFAULT_SETTINGS = TextSettings()


def extract_text_paths(
    corpus: Corpus | Place | Sequence[Place],
    pairs: pa.Table | Place | Sequence[Place],
    output: Place,
    *,
    name: str | None = None,
    settings: TextSettings = _DEFAULT_SETTINGS,
    overwrite: bool = False,
) -> StoredPaths:
    """Stores the paths that join pairs in a corpus. An interrupted run carries on where it stopped.

    `pairs` names pair files or dataset folders, or is a table of normalised `x` and `y`.
    """
    corpus, settings = _opened(corpus, name), _portable(settings)
    files = [] if isinstance(pairs, pa.Table) else listed(pairs)
    rows = (
        InPlace().rows(pairs) if isinstance(pairs, pa.Table) else all_terms(list(map(read_pair_rows, files)))
    )
    with write_output(
        output,
        PATHS,
        inputs={"corpus": asdict(corpus.resource), "pairs": count_and_fingerprint(rows)[1]},
        settings=asdict(settings),
        overwrite=overwrite,
        resumable=True,
        reads=[*corpus.places, *files],
    ) as out:
        parts, counts = write_text_paths(corpus, rows, settings, out.scratch, out.folder)
        counts.record(out)
        describe_parts(out, [corpus.resource], {corpus.name: parts})
    return StoredPaths(output)


def harvest_is_a(
    corpus: Corpus | Place | Sequence[Place],
    output: Place,
    *,
    name: str | None = None,
    settings: TextSettings = _DEFAULT_SETTINGS,
    rank: int = 50,
    min_count: int = 1,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Stores and scores the pairs that Hearst's patterns join in a corpus, and returns the manifest."""
    from linker_spark.text.corpus.harvest import HARVEST_SIZES, IS_A, HearstMiner, write_harvest

    if rank < 1 or min_count < 1:
        raise LinkerError("--rank and --min-count must be 1 or more.")
    corpus, settings = _opened(corpus, name), _portable(settings)
    with write_output(
        output,
        HARVEST,
        inputs={"corpus": asdict(corpus.resource)},
        settings={**asdict(settings), "rank": rank, "min_count": min_count},
        overwrite=overwrite,
        resumable=True,
        reads=corpus.places,
    ) as out:
        counts = count_in_corpus(corpus, HearstMiner, settings, out.scratch)
        if not counts.totals[IS_A]:
            raise LinkerError(
                "No sentence of the corpus matches a Hearst pattern, such as 'animals such as cats'."
            )
        counts.record(out)
        # The SVD needs the whole matrix, so all the pairs are one group.
        write = partial(write_harvest, out.folder, rank, min_count)
        out.counts |= counts.of_kind(IS_A).map_groups(["kind"], write, HARVEST_SIZES).collect().to_pylist()[0]
    return read_manifest(output)


def _opened(corpus: Corpus | Place | Sequence[Place], name: str | None) -> Corpus:
    return corpus if isinstance(corpus, Corpus) else Corpus.open(listed(corpus), name)


def _portable(settings: TextSettings) -> TextSettings:
    """A model saves the settings, and may be used from another working directory."""
    model = settings.spacy_model
    return replace(settings, spacy_model=os.path.abspath(model)) if os.path.isdir(model) else settings
