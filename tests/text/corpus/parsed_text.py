"""Trees written by hand, as `word/TAG/label/head` with heads from 1, and `=lemma` where it differs."""

import pyarrow as pa

from linker_spark.readers.pieces import Piece
from linker_spark.text.corpus.documents import read_split
from linker_spark.text.corpus.path_miner import PathMiner
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.splits import Split
from linker_spark.text.corpus.store import Corpus
from linker_spark.text.corpus.trees import Tree

CAT_IS_ANIMAL = (
    "A/DET/det/2 cat/NOUN/nsubj/3 is=be/AUX/ROOT/0 an/DET/det/6 small/ADJ/amod/6 animal/NOUN/attr/3"
)
SUCH_AS = (
    "Animals=animal/NOUN/nsubj/9 such/ADJ/amod/3 as/ADP/prep/1 cats=cat/NOUN/pobj/3 ,/PUNCT/punct/4 "
    "dogs=dog/NOUN/conj/4 and/CCONJ/cc/6 mice=mouse/NOUN/conj/6 eat/VERB/ROOT/0"
)


def tree(written):
    spellings, tags, labels, heads = zip(*(token.rsplit("/", 3) for token in written.split()), strict=True)
    words = [spelling.split("=")[0] for spelling in spellings]
    lemmas = [spelling.split("=")[-1].lower() for spelling in spellings]
    return Tree(" ".join(words), words, lemmas, list(tags), list(labels), [int(head) - 1 for head in heads])


def conllu(*written):
    def lines(t):
        for i, row in enumerate(zip(t.words, t.lemmas, t.tags, t.heads, t.labels, strict=True), 1):
            yield "{}\t{}\t{}\t{}\t_\t_\t{}\t{}\t_\t_\n".format(i, *row[:3], row[3] + 1, row[4])

    return "".join("".join(lines(tree(sentence))) + "\n" for sentence in written)


def pair_table(pairs):
    return pa.table(list(zip(*pairs, strict=True)), ["x", "y"])


def paths_between(x, y, written, max_length=4):
    found = PathMiner(pair_table([(x, y)]), TextSettings(max_length=max_length)).mine([tree(written)])
    return {steps.replace("\t", " ") for steps in found["label"].drop_null().to_pylist()}


def read_whole(path):
    """The blocks of a corpus file that is not split."""
    return list(read_split(Split(Piece(*Corpus.open([path]).inputs))))
