"""The paper's baseline whitelists, which were written for WordNet and not learned."""

from collections.abc import Sequence
from typing import Self

from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import Sources
from linker_spark.models.base import TrainingRows
from linker_spark.models.options import BETA2, Option
from linker_spark.models.scores import f_beta
from linker_spark.models.whitelist import files
from linker_spark.models.whitelist.model import MATCH, Whitelist

PAPER_WHITELISTS = ("basic", "+holo", "+mero", "+hypo")
_WORDNET_KEY = "WN_HYPERNYM"


class Manual(Whitelist):
    """one of the paper's four manual WordNet whitelists"""

    method = "manual"
    options = (
        MATCH,
        BETA2,
        Option("whitelist", "which one (default: the best on the training rows)", choices=PAPER_WHITELISTS),
    )

    @classmethod
    def fit_rows(cls, training: TrainingRows) -> Self:
        return cls.sweep_rows(training, [training.options["beta2"]])[0]

    @classmethod
    def sweep_rows(cls, training: TrainingRows, beta2s: Sequence[float]) -> list[Self]:
        options = training.options
        lists = manual_whitelists(training.sources, options["match"])
        if not lists:
            raise LinkerError("--method manual needs a WordNet graph among the resources.")
        candidates = [lists[options["whitelist"]]] if options["whitelist"] else list(lists.values())
        true, false = Whitelist.count_accepted(candidates, training).T
        best = (candidates[f_beta(true, false, training.positives, beta2).argmax()] for beta2 in beta2s)
        return [cls(whitelist.types, whitelist.match) for whitelist in best]


def manual_whitelists(sources: Sources, match: str) -> dict[str, Whitelist]:
    """The paper's whitelists, cut down to the types of the sources' WordNets. Empty if there is none."""
    keys = {name: files.step_keys(sources, name) or set() for name in sources.graph_names}
    wordnets = [name for name in keys if _WORDNET_KEY in keys[name]]
    return {
        name: Whitelist(
            frozenset(
                (wordnet, edge_type)
                for _, edge_type in files.read_whitelist(files.ready_made()[name])
                for wordnet in wordnets
                if files.can_occur(edge_type, keys[wordnet])
            ),
            match,
        )
        for name in (PAPER_WHITELISTS if wordnets else ())
    }
