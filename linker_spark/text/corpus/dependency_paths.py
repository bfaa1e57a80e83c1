"""The dependency paths between two mentions, as HypeNET and LexNET define them."""

from linker_spark.text.corpus.mentions import Mention
from linker_spark.text.corpus.nodes import DOWN, ROOT, SATELLITE, TOP, UP, Steps, X, Y, write_node
from linker_spark.text.corpus.trees import NO_HEAD, Tree


def dependency_paths(tree: Tree, x: Mention, y: Mention, max_length: int) -> list[Steps]:
    """The bare path from x to the later y, then one variant for each satellite.

    `max_length` counts the nodes besides x and y, the satellite among them.
    """
    route = _route(tree, x, y)
    if route is None:
        return []
    rising, top, falling = route
    tokens = [*rising, top, *falling]
    if len(tokens) - 2 > max_length:
        return []
    # The nodes between must lean the way that the path runs, or it doubles back through the sentence.
    heads = tree.heads
    if any(token > heads[token] for token in rising[1:]) or any(t < heads[t] for t in falling[:-1]):
        return []

    def node(token: int, direction: str) -> str:
        lemma = X if token == x.head else Y if token == y.head else tree.lemmas[token]
        label = ROOT if direction == TOP and token not in (x.head, y.head) else tree.labels[token]
        return write_node(lemma, tree.tags[token], label, direction)

    bare = (*(node(token, UP) for token in rising), node(top, TOP), *(node(t, DOWN) for t in falling))
    paths = [bare]
    if len(tokens) - 2 < max_length:
        taken = {*tokens, *x.span, *y.span}
        for mention, place in ((x, 0), (y, len(bare) - 1)):
            for child, head in enumerate(heads):
                if head in mention.span and child not in taken and len(tree.words[child]) > 1:
                    at = place + (child > mention.head)
                    paths.append((*bare[:at], node(child, SATELLITE), *bare[at:]))
    return paths


def _route(tree: Tree, x: Mention, y: Mention) -> tuple[list[int], int, list[int]] | None:
    """The tokens from x up to the lowest common head, that head, and those from it down to y."""
    above_x, above_y = _climb(tree, x, y), _climb(tree, y, x)
    top = next((token for token in above_x if token in above_y), None)
    if top is None:
        return None
    return above_x[: above_x.index(top)], top, above_y[: above_y.index(top)][::-1]


def _climb(tree: Tree, mention: Mention, other: Mention) -> list[int]:
    """A phrase is one node, so the climb ends at any word of the other mention."""
    chain = [mention.head]
    while (head := tree.heads[chain[-1]]) != NO_HEAD:
        if head in other.span:
            return [*chain, other.head]
        chain.append(head)
    return chain
