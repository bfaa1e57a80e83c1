"""The sentences that may hold a pair, found without parsing and without a Python loop over words."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from linker_spark.terms import normalise
from linker_spark.text.corpus.pair_index import PairIndex


class CandidateFinder:
    """Picks sentences to parse. Blind to punctuation and tags, it finds all that `MentionFinder` will."""

    def __init__(self, pairs: PairIndex, forms_of: Callable[[str], Iterable[str]]) -> None:
        self._pairs = pairs
        spelled = _split_words(pa.array(pairs.terms, pa.string())).to_pylist()
        words = {word: i for i, word in enumerate(dict.fromkeys(w for term in spelled for w in term))}
        self._word_count = len(words)

        forms: dict[str, int] = {}
        links = [(forms.setdefault(form, len(forms)), i) for w, i in words.items() for form in forms_of(w)]
        self._forms = forms
        self._words_of_form = _relation(links, len(forms) + 1, len(words))  # the last row is no form

        # A trie of the terms' words. State 0 is the start; a move is state * word_count + word.
        moves: dict[int, int] = {}
        ends = []
        for term, term_words in enumerate(spelled):
            state = 0
            for word in term_words:
                state = moves.setdefault(state * len(words) + words[word], len(moves) + 1)
            ends.append((state, term))
        self._moves, self._targets = np.array([*sorted(moves.items()), (np.iinfo(np.int64).max, 0)]).T.copy()
        self._terms_of_state = _relation(ends, len(moves) + 1, len(spelled))

    def find(self, sentences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the sentences that may hold a pair, and the terms mentioned in the others."""
        sentence_of, forms = self._read_forms(sentences)
        first, last, term = self._mentions(sentence_of, forms)
        sentence = sentence_of[first]
        holds_pair = np.zeros(len(sentences), bool)
        holds_pair[sentence[self._pairs.among(sentence, first, last, term)[0]]] = True
        return np.flatnonzero(holds_pair), term[~holds_pair[sentence]]

    def _read_forms(self, sentences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """For each word of the text, its sentence and its form. Each spelling is normalised only once."""
        chunks = pc.utf8_split_whitespace(pa.array(sentences, pa.large_string()))
        spellings = chunks.flatten().dictionary_encode()
        words = _split_words(normalise(spellings.dictionary.cast(pa.string())))
        no_form = len(self._forms)
        forms = [self._forms.get(word, no_form) for word in words.flatten().to_pylist()]
        text = pa.ListArray.from_arrays(words.offsets, pa.array(forms, pa.int32())).take(spellings.indices)
        sentence_of = pc.list_parent_indices(chunks).take(pc.list_parent_indices(text))
        return sentence_of.to_numpy(), text.flatten().to_numpy()

    def _mentions(self, sentence_of: np.ndarray, forms: np.ndarray) -> np.ndarray:
        """Rows of first word, last word and term, in order of the first word."""
        found = [np.empty((3, 0), np.int64)]
        first = np.flatnonzero(forms < len(self._forms))
        last, state = first, np.zeros_like(first)
        while len(first):
            row, word = _related(self._words_of_form, forms[last])
            move = state[row] * self._word_count + word
            at = np.searchsorted(self._moves, move)
            moved = self._moves[at] == move
            first, last, state = first[row[moved]], last[row[moved]], self._targets[at[moved]]
            row, term = _related(self._terms_of_state, state)
            found.append(np.stack([first[row], last[row], term]))
            last = last + 1
            inside = (last < len(forms)) & (sentence_of.take(last, mode="clip") == sentence_of[first])
            first, last, state = first[inside], last[inside], state[inside]
        mentions = np.concatenate(found, axis=1)
        return mentions[:, np.argsort(mentions[0], kind="stable")]


def _split_words(normalised: pa.Array) -> pa.Array:
    spaced = pc.replace_substring_regex(normalised, r"[^\pL\pN]+", " ")
    trimmed = pc.ascii_trim_whitespace(spaced)
    words = pc.ascii_split_whitespace(trimmed)
    return pc.if_else(pc.equal(trimmed, ""), pa.scalar([], words.type), words)


def _relation(links: list[tuple[int, int]], rows: int, columns: int) -> sparse.csr_array:
    row, column = np.array(links, np.int64).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(links), bool), (row, column)), shape=(rows, max(columns, 1)))


def _related(relation: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each link of the given rows, the row's place in `rows` and the column."""
    links = relation[rows].tocoo()
    return links.row, links.col
