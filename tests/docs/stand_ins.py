"""Small files under the names that the documentation uses."""

import bz2
import gzip
import io
import shutil
import zipfile

from tests.docs.pages import ROOT
from tests.readers.samples import LINE_FORMATS, WORDNET, entity, json_dump

EXAMPLES = ROOT / "linker_spark" / "data" / "examples" / "is-a"
_ITEMS = [
    *(entity(f"Q{n}", f"kind {n}", P279=["Q1"]) for n in range(2, 10)),
    *(entity(f"Q{n}", f"item {n}", P31=[f"Q{2 + n % 8}"], P106=["Q2"], P131=["Q1"]) for n in range(10, 90)),
    entity("Q1", "thing"),
    entity("P106", "occupation"),
]
_LMF = """<LexicalResource><Lexicon id="w" language="en">
<LexicalEntry id="e"><Lemma writtenForm="cat" partOfSpeech="n"/><Sense id="s" synset="w-1-n"/></LexicalEntry>
<Synset id="w-1-n" partOfSpeech="n"><SynsetRelation relType="hypernym" target="w-2-n"/></Synset>
<Synset id="w-2-n" partOfSpeech="n"/></Lexicon></LexicalResource>"""
_HEADLINES = ["Amazon buys Whole Foods", "Amazon acquires Whole Foods for a fortune"]


def _zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def _original_wordnet(pairs):
    """The original LinKeR's three files, with a hypernym for each true pair."""
    rows = [line.split("\t") for line in pairs.splitlines()[1:]]
    ids = {term: 2 * number for number, term in enumerate(sorted({term for row in rows for term in row[:2]}))}
    edges = [(id, id + 1, 0) for id in ids.values()]
    edges += [(ids[x] + 1, ids[y] + 1, 1) for x, y, label in rows if label == "true"]
    properties = ["WN_to_sense", "WN_HYPERNYM", "WN_INSTANCE_HYPERNYM", "WN_HOLONYM"]
    return {
        "wordnetEntities.txt": "".join(f"{id}\t{term}\n{id + 1}\tsyn{id}\n" for term, id in ids.items()),
        "wordnetProperties.txt": "".join(f"{number}\t{name}\n" for number, name in enumerate(properties)),
        "wordnet-l2r.txt": "".join("\t".join(map(str, edge)) + "\n" for edge in edges),
    }


def write_stand_ins(folder):
    pairs = (EXAMPLES / "train.tsv").read_text()
    sentences = "".join(
        f"We saw {y}s such as {x}s.\n" for x, y, _ in map(str.split, pairs.replace(" ", "_").splitlines())
    )
    files = {
        **dict.fromkeys(["pairs.tsv", "candidates.tsv"], pairs),
        "labels-1.tsv": "".join(pairs.splitlines(keepends=True)[:30]),
        **dict.fromkeys(
            ["places.tsv", "my-pairs/train.tsv"], "item 10\tthing\ttrue\nitem 11\titem 12\tfalse\n"
        ),
        "same.tsv": "Q1\t00001740-n\n",
        "latest-all.json.bz2": bz2.compress(json_dump(_ITEMS).encode()),
        "freebase-rdf-latest.gz": gzip.compress(LINE_FORMATS["freebase"].encode()),
        "conceptnet-assertions-5.7.0.csv.gz": gzip.compress(LINE_FORMATS["conceptnet"].encode()),
        "english-wordnet-2024.xml.gz": gzip.compress(_LMF.encode()),
        "nltk_data/corpora/wordnet31.zip": _zipped(
            {f"wordnet31/{name}": text for name, text in WORDNET.items()}
        ),
        "yago-4.5.zip": _zipped({"yago-facts.ttl": LINE_FORMATS["yago 4.5"]}),
        "dbpedia-files/facts.ttl": LINE_FORMATS["dbpedia"],
        "thesaurus.ttl": LINE_FORMATS["rdf turtle"],
        "categories.csv": LINE_FORMATS["taxonomy"],
        "edges.tsv": LINE_FORMATS["triples"],
        "labels.tsv": "cat\tcat\nanimal\tanimal\n",
        "names.tsv": "cat\tCat\n",
        "triplets.txt": LINE_FORMATS["linker-triplets"],
        **{
            f"{place}/{name}": text
            for place in ("resources/wordnet", "DATA/graphs/linker-wordnet")
            for name, text in _original_wordnet(pairs).items()
        },
        "FOLDER/triples": LINE_FORMATS["triples"],
        "FOLDER/labels": "cat\tcat\nanimal\tanimal\n",
        **dict.fromkeys(["wikipedia/part.txt", "WIKIPEDIA/part.txt"], sentences.replace("_", " ") * 2),
        "news.tsv": "date\ttext\n" + "".join(f"2017-06-16\t{text}\n" for text in _HEADLINES),
        "2017-06-17.txt": "\n".join(_HEADLINES) + "\n",
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    published = [f"DATA/pairs/{name}" for name in ("levy2014", "ROOT09")]
    for name in ("data", "BLESS", "linker_spark/data/examples/is-a", *published):
        shutil.copytree(EXAMPLES, folder / name)
    for name in ("linker-data", "cache/data"):
        shutil.copytree(folder / "DATA", folder / name)
