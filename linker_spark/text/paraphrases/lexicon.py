"""What the bundled WordNet knows about single words."""

from collections import defaultdict
from functools import cache, lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.graph.store import BUNDLED_WORDNET, open_graph
from linker_spark.readers.word_endings import ENDINGS, NOUN, VERB, stems

CACHED_WORDS = 1 << 17

_EXCEPTIONS = pa.schema([(name, pa.string()) for name in ("form", "lemma", "pos")])
_COMMON_SENSES = 2  # by rarer ones, a "case" is a "suit", a "font" and an "event"


def word_set(words: str) -> frozenset[str]:
    """The words of a list that is written with spaces."""
    return frozenset(words.split())


# What Title Case may leave in lower case.
MINOR_WORDS = word_set(
    "a an the and but or nor as at by for from in into of off on onto out over per to up via vs with after "
    "amid about against before than under without between through during despite is are be its it de"
)
FUNCTION_WORDS = MINOR_WORDS | word_set(
    "he she they we you his her their our your my him them this that these those who whom whose which what "
    "when where why how if because while since until could would should might must shall has have had was "
    "were been does did not won't can't don't doesn't didn't isn't aren't wasn't it's he's she's"
)


class Lexicon:
    """Lemmas, synonyms and antonyms of single words."""

    def __init__(self) -> None:
        graph = open_graph(BUNDLED_WORDNET)
        nodes = (graph.folder / "nodes").read_table(schemas.NODES)
        edges = (graph.folder / "edges").read_table(schemas.EDGES)
        types = graph.edge_types["key"].take(edges["type"])

        def links(key: str) -> pa.Table:
            own = edges.filter(pc.equal(types, key))
            ends = {end: nodes["key"].take(pc.index_in(own[end], nodes["id"])) for end in ("src", "dst")}
            return pa.table({**ends, "rank": own["rank"]})

        senses = links("WN_to_sense")
        names_a_thing = pc.is_in(senses["dst"], links("WN_INSTANCE_HYPERNYM")["src"].combine_chunks())
        senses = senses.filter(pc.invert(pc.or_(names_a_thing, pc.match_substring(senses["src"], " "))))
        self._lemmas = {
            pos: set(senses["src"].filter(pc.ends_with(senses["dst"], pos)).to_pylist()) for pos in ENDINGS
        }
        common = senses.filter(
            pc.and_(pc.less_equal(senses["rank"], _COMMON_SENSES), pc.ends_with(senses["dst"], NOUN))
        )
        self._senses = _grouped(common["src"], common["dst"])
        self._words = _grouped(common["dst"], common["src"])
        opposed = links("WN_ANTONYM")
        self._antonyms = _grouped(opposed["src"], opposed["dst"])
        exceptions = (graph.folder / "exceptions").read_table(_EXCEPTIONS)
        self._irregular = {(row["form"], row["pos"]): row["lemma"] for row in exceptions.to_pylist()}
        self.lemma = lru_cache(CACHED_WORDS)(self._lemma)

    def is_lemma(self, word: str, pos: str) -> bool:
        """Whether the word is a base form with that part of speech."""
        return word in self._lemmas[pos]

    def is_common(self, word: str) -> bool:
        """Whether this lower-case word is more than a name."""
        return word in FUNCTION_WORDS or any(self.lemma(word, pos) for pos in ENDINGS)

    def is_inflected_verb(self, word: str) -> bool:
        """Whether the word is a verb's form other than its base."""
        return self.lemma(word, VERB) not in (None, word)

    def synonyms(self, noun: str) -> set[str]:
        """The other nouns that share one of its common senses."""
        return {word for sense in self._senses.get(noun, ()) for word in self._words[sense]} - {noun}

    def antonyms(self, word: str) -> list[str]:
        """The word's opposites."""
        return self._antonyms.get(word, [])

    def _lemma(self, word: str, pos: str) -> str | None:
        if (word, pos) in self._irregular:
            return self._irregular[word, pos]
        bases = stems(word, pos) if len(word) > 3 else []
        forms = [word, *bases] if pos == VERB else [*bases, word]  # "sales" and "talks" are lemmas too
        return next((form for form in forms if form in self._lemmas[pos]), None)


@cache
def load_lexicon() -> Lexicon:
    """The lexicon, read once in each process."""
    return Lexicon()


def _grouped(keys: pa.ChunkedArray, values: pa.ChunkedArray) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in zip(keys.to_pylist(), values.to_pylist(), strict=True):
        groups[key].append(value)
    return dict(groups)
