"""A pair's routes as named features, and as a few numbers that sum them up."""

import math
from functools import lru_cache
from itertools import groupby, pairwise

from linker_spark import schemas
from linker_spark.models.hybrid.routes import AGAINST, ALONG, EITHER_WAY, WAYS, Findings, Route

SHAPE = "shape"
_LONGEST_SPELLED_OUT = 3
_REMEMBERED_PATHS = 5000
_FADING = 0.75  # with each step
_FADING_BETWEEN_SENSES = {EITHER_WAY: 0.6, ALONG: 0.9, AGAINST: 0.9}


def features(findings: Findings) -> dict[str, float]:
    """The named features of a pair's routes, each at its strongest."""
    strongest: dict[str, float] = {}
    for route in findings.routes:
        for name, value in features_of(route).items():
            strongest[name] = max(strongest.get(name, 0), value * route.weight)
    return strongest


def features_of(route: Route) -> dict[str, float]:
    """A route's features. A name joins with tabs the kind of route, the kind of feature, and steps."""
    if route.is_text:
        return _text_features(route.steps)
    return _graph_features("terms" if route.share is None else "senses", route.steps)


@lru_cache(_REMEMBERED_PATHS)
def _graph_features(kind: str, steps: tuple[str, ...]) -> dict[str, float]:
    strength = _FADING ** max(0, len(steps) - 1)
    directions = ["<" if step.startswith("<") else ">" for step in steps]
    values = {
        (SHAPE, *(step for step, _ in groupby(steps))): strength,
        ("directions", "".join(directions)): strength,
        ("turns", "".join(direction for direction, _ in groupby(directions))): strength,
        ("length", str(len(steps))): 0.7,
    }
    places = {"step": steps, "first": steps[:1], "last": steps[-1:]}
    values |= {(place, step): strength / 2 for place, own in places.items() for step in own}
    if len(steps) <= _LONGEST_SPELLED_OUT:
        values["path", *steps] = 1
    return {"\t".join((kind, *name)): value for name, value in values.items()}


@lru_cache(_REMEMBERED_PATHS)
def _text_features(nodes: tuple[str, ...]) -> dict[str, float]:
    values = {("step", *own): 0.5 for own in (*zip(nodes), *pairwise(nodes))} | {(SHAPE, *nodes): 1.0}
    return {"\t".join(("text", *name)): value for name, value in values.items()}


def measures(findings: Findings) -> list[float]:
    """Which terms are known, how near they are by each way, and how many senses they have."""
    status = findings.status["status"]
    nearest, likeliest, shares = ([0.0] * len(WAYS) for _ in range(3))
    count, synonymy, synonymous_share = 0, 0.0, 0.0
    for way, steps, weight, paths, _, share, _ in findings.routes:
        if share is None:
            nearest[way] = max(nearest[way], weight / (1 + len(steps)))
            count += paths * (way == EITHER_WAY)
            continue
        fading = _FADING_BETWEEN_SENSES[way] ** len(steps)
        likeliest[way] = max(likeliest[way], weight * fading)
        shares[way] += share * fading
        if not steps:
            synonymy, synonymous_share = max(synonymy, weight), synonymous_share + share
    return [
        *(status in (unknown, schemas.BOTH_UNKNOWN) for unknown in (schemas.X_UNKNOWN, schemas.Y_UNKNOWN)),
        findings.trust,
        math.log1p(count),
        *nearest,
        *likeliest,
        synonymy,
        *map(math.sqrt, (*shares, synonymous_share)),
        *(math.log1p(len(end)) for end in findings.meanings),
        *(
            sum(meaning.weight * meaning.is_noun for meaning in end) / (sum(m.weight for m in end) or 1)
            for end in findings.meanings
        ),
    ]
