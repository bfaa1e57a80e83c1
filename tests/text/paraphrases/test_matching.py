from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from linker_spark.text.paraphrases.matching import LEADING_PREDICATES, Statement, find_instances
from linker_spark.text.paraphrases.propositions import Argument, Proposition
from linker_spark.text.paraphrases.templates import template_of


def instances(*said):
    """Each is `a0 | predicate | a1`. An argument's head is its last word, or all of it if it is a Name."""

    def argument(text):
        return Argument(text.lower(), text.lower() if text[0].isupper() else text.split()[-1])

    statements = [
        Statement(row, Proposition("", template_of([predicate]), argument(a0), argument(a1)))
        for row, (a0, predicate, a1) in enumerate(own.split(" | ") for own in said)
    ]
    return find_instances(statements, said)


@pytest.mark.parametrize(
    ("one", "other", "matches"),
    [
        ("Whole Foods", "WholeFoods", True),
        ("Gaddafi Oil", "Gadafi Oil", True),
        ("two shops", "2 shops", True),
        ("Beats", "Beats Electronics", True),
        ("Oculus", "Headset Maker Oculus", True),
        ("used cars", "used automobiles", True),
        ("car", "car dealer", False),
        ("Galaxy S4", "Galaxy S5", False),
        ("employment data", "unemployment data", False),
        ("Zappos", "Whole Foods", False),
    ],
)
def test_arguments_match_in_either_slot(one, other, matches):
    assert len(instances(f"Amazon | buy | {one}", f"Amazon | acquire | {other}")) == matches
    assert len(instances(f"{one} | buy | Amazon", f"{other} | acquire | Amazon")) == matches


def test_two_loose_matches_are_not_enough():
    assert instances("Apple | buy | Beats", "Apple Inc | acquire | Beats Music") == []
    assert instances("Apple | buy | Beats Music", "Apple Inc | acquire | Beats") == []


@pytest.mark.parametrize("predicate", ["be sold to", "be bought by"])
def test_arguments_match_crosswise(predicate):
    (found,) = instances("Amazon | buy | Whole Foods", f"Whole Foods Market | {predicate} | Amazon")
    assert found.crosswise


@pytest.mark.parametrize(
    ("one", "other", "matches"),
    [
        ("acquire", "not buy", False),
        ("acquire", "fail to buy", False),
        ("acquire", "deny plan for", False),
        ("find", "see no", False),
        ("acquire", "may buy", False),
        ("acquire", "try to buy", False),
        ("buy", "sell", False),
        ("buy", "have", False),
        ("climb on", "slip on", False),
        ("buy", "be set to buy", False),
        ("apologise to", "apologize to", False),
        ("not acquire", "not buy", True),
        ("may acquire", "may buy", True),
        ("acquire", "agree to buy", True),
    ],
)
def test_negated_hedged_opposite_and_identical_predicates(one, other, matches):
    assert len(instances(f"Amazon | {one} | Zappos", f"Amazon | {other} | Zappos")) == matches


NAMES = ["Amazon", "Zappos", "Zappos Shoes", "Netflix", "Old Netflix"]
VERBS = ["acquire", "buy", "purchase", "take over"]


@given(
    st.sets(st.tuples(st.sampled_from(NAMES), st.sampled_from(VERBS), st.sampled_from(NAMES)), max_size=14)
)
def test_blocking_finds_the_rules_that_comparing_all_pairs_does(said):
    said = sorted((a0, verb, a1) for a0, verb, a1 in said if a0 not in a1 and a1 not in a0)

    def agree(a, b, c, d):
        return (a == c and (b in d or d in b)) or (b == d and (a in c or c in a))

    expected = {
        (frozenset([p[1], q[1]]), crosswise)
        for p, q in combinations(said, 2)
        for crosswise, slots in ((False, (q[0], q[2])), (True, (q[2], q[0])))
        if p[1] != q[1] and agree(p[0], p[2], *slots)
    }
    found = instances(*map(" | ".join, said))
    rules = {(frozenset(said[own.text][1] for own in one[:2]), one.crosswise) for one in found}
    assert rules == expected or len({(verb, a0 < a1) for a0, verb, a1 in said}) > LEADING_PREDICATES
    assert rules <= expected


def test_a_big_story_counts_once_for_each_rule_and_grows_linearly():
    repeated = [f"Apple | {verb} | Maker{n} Beats" for n in range(200) for verb in ("buy", "acquire")]
    found = instances("Apple | buy | Beats", *repeated[::2], "Apple | acquire | Beats")
    assert len(found) == 1
    varied = [f"Apple | {a}{b}{c}{a}{b}{c} | Beats" for a in "bcdfg" for b in "aeiou" for c in "klmnprst"]
    assert len(varied) < len(instances(*varied)) <= LEADING_PREDICATES * len(varied)
