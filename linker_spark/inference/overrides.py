"""Pairs whose answers the user has fixed, found under whatever spelling the model reads them by."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa

from linker_spark.arrays import strings, to_numpy, whole
from linker_spark.evidence.sources import Sources
from linker_spark.search.settings import BASE, WRITTEN
from linker_spark.search.word_forms import stand_ins
from linker_spark.terms import fold


class Overrides:
    """A pair takes the override of its own spelling, or else that of the terms that it is read as."""

    def __init__(self, fixed: Mapping[tuple[str, str], int], sources: Sources) -> None:
        self.sources = sources
        self._indexed = [
            name
            for name in sources.graph_names
            if fixed and sources.has_graph(name) and not sources.needs_joins(name)
        ]
        self._terms = {term for pair in fixed for term in pair}
        self.fixed = dict(fixed)  # the class of each pair
        # (dogs, person) speaks of dogs. (toy gun, weapon) does not speak of guns, so heads are left out.
        read = self.readings(strings(sorted(self._terms)), heads=False) if fixed else {}
        for (x, y), label in fixed.items():
            for pair in product(read[x], read[y]):
                self.fixed.setdefault(pair, label)
        self._terms = {term for pair in self.fixed for term in pair}

    def classes(self, pairs: pa.Table) -> np.ndarray:
        """The fixed class of each pair of normalised terms, or -1."""
        classes = np.full(len(pairs), -1)
        if not self.fixed:
            return classes
        encoded = pa.concat_arrays([whole(pairs[end]) for end in "xy"]).dictionary_encode()
        read = [
            [term for term in own if term in self._terms]
            for own in self.readings(encoded.dictionary).values()
        ]
        ends = to_numpy(encoded.indices).reshape(2, -1)
        for row in np.flatnonzero(np.array(list(map(bool, read)), bool)[ends].all(axis=0)):
            spellings = product(read[ends[0, row]], read[ends[1, row]])
            classes[row] = next((self.fixed[pair] for pair in spellings if pair in self.fixed), -1)
        return classes

    def partners(self, terms: pa.Array, side: int) -> list[tuple[str, str]]:
        """Each term, on that side of a pair, with each term that an override puts on the other."""
        opposite = defaultdict(list)
        for pair in self.fixed:
            opposite[pair[side]].append(pair[1 - side])
        read = self.readings(terms)
        return [
            (term, other)
            for term, own in read.items()
            for reading in own
            for other in opposite.get(reading, ())
        ]

    def readings(self, terms: pa.Array, heads: bool = True) -> dict[str, list[str]]:
        """Each distinct term, followed by the terms that a search would start from in its place."""
        read = {term: [term] for term in terms.to_pylist()}
        settings = {name: self.sources.by_name[name].search_settings for name in self.sources.graph_names}
        if not heads:
            settings = {
                name: own if own.word_forms == WRITTEN else replace(own, word_forms=BASE)
                for name, own in settings.items()
            }
        known = np.zeros(len(terms), bool)
        for name in self._indexed:
            ends = self.sources.searcher(name).find_ends(
                pa.Table.from_arrays([terms, terms], ["x", "y"]), settings[name]
            )
            known |= np.diff(ends.offsets) > 0
            for own, matched in zip(read.values(), ends.matched.to_pylist(), strict=True):
                own += matched.split(" | ") if matched else []
        # A term that no graph has may still be a form of one in the overrides.
        if loose := [own for own in settings.values() if not own.exact_terms]:
            overridden = sorted(self._terms)
            by_folded = dict(zip(fold(strings(overridden)).to_pylist(), overridden, strict=True))
            forms = {own.word_forms for own in loose} - {WRITTEN}
            for (term, own), folded, is_known in zip(
                read.items(), fold(terms).to_pylist(), known, strict=True
            ):
                if not is_known:
                    own += [by_folded[folded]] if folded and folded in by_folded else []
                    own += [form for kind in sorted(forms) for form in stand_ins(term, kind)]
        return read
