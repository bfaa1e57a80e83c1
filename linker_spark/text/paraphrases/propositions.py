"""Binary verbal propositions, read off a clause's dependency tree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from linker_spark.readers.word_endings import NOUN, VERB
from linker_spark.text.corpus.trees import NO_HEAD, Tree
from linker_spark.text.paraphrases.clauses import STAND_INS, with_names
from linker_spark.text.paraphrases.cleaning import CUT
from linker_spark.text.paraphrases.lexicon import load_lexicon, word_set
from linker_spark.text.paraphrases.predicates import NEGATIVE_VERBS
from linker_spark.text.paraphrases.templates import template_of

_SUBJECTS = ("nsubj", "nsubjpass")
_MODIFIERS = ("compound", "amod", "nummod", "nmod", "poss", "quantmod", "case")
_NOMINAL = ("NOUN", "PROPN", "NUM")
_NEGATIONS = word_set("not n't never no")
_MODALS = {"may": "may", "might": "may", "could": "may", "can": "can", "should": "should", "must": "must"}
_QUANTITIES = word_set("million thousand hundred dozen pound ton copy lot number pair series rest remainder")
_UNASSERTED = word_set("if unless whether")
# A headline drops "is", so any other past form with no object is a passive: "Man charged with fraud".
_INTRANSITIVE = word_set(
    "die rise fall drop climb jump soar surge slip slide plunge tumble sink grow increase decline come go "
    "arrive appear return happen occur talk speak meet agree apologize apologise respond react look work "
    "live lie walk run fly land crash resign retire vote win lose fail begin start end open close perform"
)


class Argument(NamedTuple):
    """A subject or an object, reduced to its noun and the modifiers before it."""

    text: str
    head: str  # the end of `text` that the rest describes: a noun, or a whole name


class Proposition(NamedTuple):
    """A predicate of two arguments. `surface` is its template as written, and `template` in lemmas."""

    surface: str
    template: str
    a0: Argument
    a1: Argument


class _Verbs(NamedTuple):
    """A verb with its auxiliaries, and the verbs that lead to it: "has agreed to buy"."""

    tokens: list[int]
    lemmas: list[str]


def extract_propositions(tree: Tree, names: Sequence[str]) -> list[Proposition]:
    """What a parsed clause asserts, with `names` back in place of their stand-ins."""
    return list(_Reader(tree, names).propositions())


class _Reader:
    def __init__(self, tree: Tree, names: Sequence[str]) -> None:
        self._tree, self._lexicon = tree, load_lexicon()
        self._words = with_names(tree.words, names)
        self._children: list[list[int]] = [[] for _ in tree.words]
        for token, head in enumerate(tree.heads):
            if head != NO_HEAD:
                self._children[head].append(token)

    def propositions(self) -> Iterator[Proposition]:
        for verb, tag in enumerate(self._tree.tags):
            if tag == "VERB" and self._is_asserted(verb) and (a0 := self._argument(self._subject(verb))):
                yield from self._with_subject(a0, verb, _Verbs([], []))

    def _with_subject(self, a0: Argument, verb: int, leading: _Verbs) -> Iterator[Proposition]:
        verbs = self._verb_group(verb, leading)
        if verbs is None:
            return
        direct = self._child(verb, "dobj")
        complement = self._child(verb, "xcomp")
        if direct is None and complement is not None and self._tree.tags[complement] == "VERB":
            yield from self._with_subject(a0, complement, verbs)
            return
        for between, token in self._objects(verb, direct):
            if (a1 := self._argument(token)) and a1.text != a0.text:
                negation = ["no"] * self._is_denied(token)
                lemmas = [self._lexicon.lemma(self._words[i], NOUN) if i == direct else None for i in between]
                rest = [lemma or self._words[i] for lemma, i in zip(lemmas, between, strict=True)]
                surface = [self._words[i] for i in sorted(verbs.tokens + between)]
                yield Proposition(
                    template_of(surface + negation), template_of(verbs.lemmas + rest + negation), a0, a1
                )

    def _objects(self, verb: int, direct: int | None) -> Iterator[tuple[list[int], int]]:
        """Each second argument, with the words between the verb and it."""
        if direct is None:
            yield from self._prepositional(verb, [])
            return
        if (whole := self._quantified(direct)) is not None:
            yield [], whole
            return
        yield [], direct
        # A plain noun may be part of the predicate: "takes aim at", "files suit against".
        if self._tree.tags[direct] == "NOUN" and self._lexicon.lemma(self._words[direct], NOUN):
            between = [token for token in self._children[direct] if self._words[token] == "no"] + [direct]
            yield from self._prepositional(direct, between)
            yield from self._prepositional(verb, between)

    def _quantified(self, noun: int) -> int | None:
        """In "thousands of cars", the cars."""
        if self._tree.lemmas[noun] not in _QUANTITIES or self._words[noun + 1 : noun + 2] != ["of"]:
            return None
        return self._child(noun + 1, "pobj")

    def _prepositional(self, head: int, between: list[int]) -> Iterator[tuple[list[int], int]]:
        """Only a preposition that follows at once. Later ones say when and where."""
        last = max([head, *between, *(i for i in self._children[head] if self._tree.labels[i] == "prt")])
        for token in self._children[head]:
            if token == last + 1 and self._tree.labels[token] in ("prep", "agent", "dative"):
                stacked = self._child(token, "prep", "pcomp")
                prepositions = [token] if stacked != token + 1 else [token, stacked]
                nouns = (self._child(preposition, "pobj") for preposition in prepositions)
                noun = next((noun for noun in nouns if noun is not None), None)
                if noun is not None:
                    yield between + prepositions, noun

    def _verb_group(self, verb: int, leading: _Verbs) -> _Verbs | None:
        words, labels = self._words, self._tree.labels
        lemma = self._lexicon.lemma(words[verb], VERB)
        if lemma is None or lemma == "be" or self._tree.words[verb] in STAND_INS:
            return None
        if self._lexicon.is_lemma(words[verb], VERB) and self._tree.lemmas[verb] == words[verb]:
            lemma = words[verb]  # "found", "lay"
        helpers = [
            token
            for token in self._children[verb]
            if labels[token] in ("aux", "auxpass", "neg") or words[token] in _NEGATIONS
        ]
        particles = [token for token in self._children[verb] if labels[token] == "prt"]
        said = [words[token] for token in helpers]
        lemmas = [_MODALS[word] for word in said if word in _MODALS]
        subject = self._child(verb, *_SUBJECTS)
        if _NEGATIONS.intersection(said) or (subject is not None and self._is_denied(subject)):
            lemmas.append("not")
        if leading.tokens and "to" in said:
            lemmas.append("to")
        lemmas += ["be", words[verb]] if self._is_passive(verb, lemma, helpers) else [lemma]
        return _Verbs(
            [*leading.tokens, *helpers, verb, *particles],
            [*leading.lemmas, *lemmas, *(words[token] for token in particles)],
        )

    def _is_passive(self, verb: int, lemma: str, helpers: list[int]) -> bool:
        word = self._words[verb]
        if self._child(verb, "auxpass", "agent") is not None:
            return True
        if helpers or self._child(verb, "dobj") is not None:
            return False
        if self._child(verb, "xcomp") is not None:
            return word in ("set", "expected", "poised", "forced", "ordered", "said", "rumored", "rumoured")
        return word != lemma and not word.endswith(("s", "ing")) and lemma not in _INTRANSITIVE

    def _is_asserted(self, verb: int) -> bool:
        """Not so in "if X buys Y", or in "X denies that it bought Y"."""
        if any(self._words[token] in _UNASSERTED for token in self._children[verb]):
            return False
        head = self._tree.heads[verb]
        if head == NO_HEAD or self._tree.labels[verb] != "ccomp":
            return True
        negated = any(self._words[token] in _NEGATIONS for token in self._children[head])
        return not negated and self._tree.lemmas[head] not in NEGATIVE_VERBS

    def _is_denied(self, noun: int) -> bool:
        return any(self._words[token] == "no" for token in self._children[noun])

    def _subject(self, verb: int) -> int | None:
        subject, head, label = self._child(verb, *_SUBJECTS), self._tree.heads[verb], self._tree.labels[verb]
        if subject is not None and self._words[subject] not in ("who", "which", "that"):
            return subject if subject < verb else None
        if label == "relcl" and subject is not None:
            return head
        if label in ("relcl", "acl") and self._tree.heads[head] == NO_HEAD:  # a headline's main verb
            return head
        if label == "conj" and not self._child(head, "aux", "neg"):
            return self._child(head, *_SUBJECTS)
        return None

    def _argument(self, noun: int | None) -> Argument | None:
        """The noun and the modifiers before it, without determiners or anything that follows."""
        if noun is None or self._tree.tags[noun] not in _NOMINAL:
            return None
        start, end = self._start(noun), noun + 1
        if end in self._children[noun] and self._tree.labels[end] == "nummod":  # "age 86"
            end += 1
        if self._words[end : end + 1] == [CUT] or len(self._words[noun]) + noun - start < 2:
            return None
        kept = (
            i for i in range(start, end) if self._tree.tags[i] not in ("DET", "PRON", "PUNCT") or i == noun
        )
        text = " ".join(self._words[i] for i in kept).replace(" 's", "'s").replace("$ ", "$")
        return Argument(text, " ".join(self._words[noun:end]))

    def _start(self, token: int) -> int:
        modifiers = (i for i in self._children[token] if i < token and self._tree.labels[i] in _MODIFIERS)
        return min(map(self._start, modifiers), default=token)

    def _child(self, head: int, *labels: str) -> int | None:
        for token in self._children[head]:
            if self._tree.labels[token] in labels:
                return token
        return None
