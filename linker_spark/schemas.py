"""The columns of every stored table. docs/formats.md says what they mean."""

import pyarrow as pa

TERM = "term"
CONCEPT = "concept"

FOUND = "found"
NO_PATH = "no path"
X_UNKNOWN = "x unknown"
Y_UNKNOWN = "y unknown"
BOTH_UNKNOWN = "both unknown"

_TEXT = pa.string()
_TEXTS = pa.list_(pa.string())
_PAIR_IN_RESOURCE = [("x", _TEXT), ("y", _TEXT), ("resource", _TEXT)]

NODES = pa.schema(
    [
        ("id", pa.int64()),
        ("kind", _TEXT),
        ("key", _TEXT),
        ("name", _TEXT),
        ("term", _TEXT),  # normalised; null for a concept
        ("folded", _TEXT),  # null unless it differs from `term`
    ]
)
EDGES = pa.schema(
    [
        ("src", pa.int64()),
        ("dst", pa.int64()),
        ("type", pa.int32()),
        ("rank", pa.int32()),  # of a term's sense, from 1; null where the resource has none
    ]
)
EDGE_TYPES = pa.schema(
    [
        ("type", pa.int32()),  # 0, 1, 2... in the order of `key`
        ("key", _TEXT),
        ("name", _TEXT),
        ("naming", pa.bool_()),  # leads from a term to a concept that it names
    ]
)
# A graph has these two only if its input did.
DEFINITIONS = pa.schema([("key", _TEXT), ("definition", _TEXT)])  # one for a concept at most
SENSE_COUNTS = pa.schema([("term", _TEXT), ("key", _TEXT), ("count", pa.int32())])  # in a tagged corpus

PATHS = pa.schema(
    [
        *_PAIR_IN_RESOURCE,
        ("steps", _TEXTS),
        ("count", pa.int64()),
        ("via", _TEXTS),  # keys of the witness's nodes, the two ends left out
        ("via_names", _TEXTS),
        ("same_concept", pa.bool_()),  # the path only says that x and y name one concept
        ("sentence", _TEXT),
    ]
)
PAIRS = pa.schema(
    [
        *_PAIR_IN_RESOURCE,
        ("status", _TEXT),
        ("x_matched", _TEXT),  # the terms that stood in for x; null unless a fallback was used
        ("y_matched", _TEXT),
        ("layered", pa.bool_()),  # too many path types: `paths` has one, and `layers` has all
    ]
)
LAYERS = pa.schema(
    [
        *_PAIR_IN_RESOURCE,
        ("depth", pa.int32()),  # steps from x to `src`
        ("src", _TEXT),
        ("step", _TEXT),
        ("dst", _TEXT),
        ("dst_name", _TEXT),
        ("naming", pa.bool_()),
    ]
)
# How often a corpus mentions each term of the pairs. Only paths from text have this table.
TERMS = pa.schema([("term", _TEXT), ("resource", _TEXT), ("count", pa.int64())])

# A paraphrases folder. docs/paraphrases.md says what these mean.
_DAY = ("day", pa.date32())
NEWS = pa.schema([_DAY, ("id", _TEXT), ("text", _TEXT), ("cleaned", _TEXT)])
PROPOSITIONS = pa.schema(
    [
        _DAY,
        ("row", pa.int32()),  # of the day's texts
        *((name, _TEXT) for name in ("surface", "template", "a0", "a0_head", "a1", "a1_head")),
    ]
)
INSTANCES = pa.schema(
    [
        _DAY,
        *(
            (f"{name}_{side}", _TEXT)
            for side in (1, 2)
            for name in ("id", "surface", "template", "a0", "a1", "text")
        ),
        ("overlap", pa.float64()),
    ]
)
RULES = pa.schema(
    [
        ("template_1", _TEXT),
        ("template_2", _TEXT),
        ("instances", pa.int64()),
        ("days", pa.int64()),
        ("chirps", pa.float64()),
        ("spread", pa.float64()),
        ("text_1", _TEXT),  # an example
        ("text_2", _TEXT),
    ]
)
