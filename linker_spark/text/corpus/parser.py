"""spaCy, loaded once in each process."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from linker_spark.errors import LinkerError
from linker_spark.runtime.extras import load_spacy_model
from linker_spark.text.corpus.trees import NO_HEAD, Tree

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

BATCH_SIZE = 32  # sentences; larger batches fall out of the processor's cache

_COMPONENTS = (
    "tok2vec", "transformer", "tagger", "morphologizer", "parser", "attribute_ruler", "lemmatizer",
    "trainable_lemmatizer",
)  # fmt: skip


@cache
def load_parser(model: str) -> "Language":
    """A spaCy model, with only the components that make trees."""
    parser = load_spacy_model(model, only=_COMPONENTS)
    if "parser" not in parser.pipe_names:
        raise LinkerError(f"The spaCy model {model} has no dependency parser. Try en_core_web_sm.")
    for _, component in parser.pipeline:
        for layer in component.model.walk() if getattr(component, "model", None) else ():
            layer.ops.use_blis = False  # numpy multiplies matrices faster than spaCy's own BLIS
    return parser


def parse(sentences: Iterable[str], model: str) -> Iterator[Tree]:
    """A tree for each sentence, made when it is asked for."""
    tidy = (" ".join(sentence.split()) for sentence in sentences)  # spaCy makes tokens of extra spaces
    return map(_tree, load_parser(model).pipe(tidy, batch_size=BATCH_SIZE))


def _tree(doc: "Doc") -> Tree:
    *columns, offsets = doc.to_array(["ORTH", "LEMMA", "POS", "DEP", "HEAD"]).T
    strings = doc.vocab.strings
    words, lemmas, tags, labels = ([strings[key] for key in column.tolist()] for column in columns)
    heads = [i + offset if offset else NO_HEAD for i, offset in enumerate(offsets.astype("int64").tolist())]
    lemmas = [(lemma or word).lower() for lemma, word in zip(lemmas, words, strict=True)]
    return Tree(doc.text, words, lemmas, tags, labels, heads)
