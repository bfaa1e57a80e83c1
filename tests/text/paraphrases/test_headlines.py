import pytest

from linker_spark.text.corpus.parser import parse
from linker_spark.text.paraphrases.casing import Casing
from linker_spark.text.paraphrases.clauses import split_clauses, with_names
from linker_spark.text.paraphrases.cleaning import clean, repeat_key
from linker_spark.text.paraphrases.propositions import extract_propositions
from linker_spark.text.paraphrases.templates import predicate_of
from tests.text.corpus.parsed_text import tree


def triples(parsed, names=()):
    found = extract_propositions(parsed, names)
    return [f"{own.a0.text} | {predicate_of(own.template)} | {own.a1.text}" for own in found]


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("RT @wire: @Amazon buys #WholeFoods #tech #news https://t.co/x", "Amazon buys Whole Foods"),
        ("Amazon buys Whole Foods #tech via @wire", "Amazon buys Whole Foods"),
        ("UPDATE 2-AT&amp;amp;T (NYSE:T) buys DirecTV [VIDEO] 🔥", "AT&T buys DirecTV"),
        ("‘Frozen’ is #1 – again", "'Frozen' is #1 - again"),
    ],
)
def test_cleaning(text, cleaned):
    assert clean(text) == cleaned


def test_a_question_is_no_repeat_of_its_answer():
    assert repeat_key("Amazon buys Whole Foods!") == repeat_key("AMAZON BUYS WHOLE FOODS")
    assert repeat_key("Amazon buys Whole Foods?") != repeat_key("Amazon buys Whole Foods")


def test_the_days_other_headlines_tell_names_from_words():
    assert Casing(["Apple may buy Beats"]).restore("Apple Buys Beats") == "Apple buys Beats"
    assert Casing(["Profit beats forecasts"]).restore("Apple Beats Forecasts") == "Apple beats forecasts"
    assert (
        Casing([]).restore("GM Won't Sell The iPhone To Zuckerberg")
        == "GM won't sell the iPhone to Zuckerberg"
    )


@pytest.mark.parametrize(
    ("headline", "sentences"),
    [
        ("Amazon To Acquire Zappos", ["amazon will acquire zappos"]),
        ("Amazon not to acquire Zappos", ["amazon will not acquire zappos"]),
        ("Amazon agrees to acquire Zappos", ["amazon agrees to acquire zappos"]),
        ("Amazon in talks to buy Zappos", ["amazon in talks to buy zappos"]),
        ("Report: Amazon pays $3.2bn - Wire", ["amazon pays $3.2 billion"]),
        ("'Orange Is the New Black' wins top prize", ["orange is the new black wins top prize"]),
        ("Will Amazon buy Zappos? Obama thinks so", ["obama thinks so"]),
    ],
)
def test_headlines_become_sentences(headline, sentences):
    clauses = split_clauses([headline])
    assert [" ".join(with_names(own.sentence.split(), own.names)) for own in clauses] == sentences


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            "The/DET/det/3 big/ADJ/amod/3 firm/NOUN/nsubj/5 has/AUX/aux/5 snapped=snap/VERB/ROOT/0 "
            "up/ADP/prt/5 Zappos/PROPN/dobj/5 for/ADP/prep/5 cash/NOUN/pobj/8",
            ["big firm | snap up | zappos"],
        ),
        (
            "Zappos/PROPN/nsubj/2 bought=buy/VERB/ROOT/0 by/ADP/agent/2 Amazon/PROPN/pobj/3",
            ["zappos | be bought by | amazon"],
        ),
        (
            "Amazon/PROPN/nsubj/2 takes=take/VERB/ROOT/0 aim/NOUN/dobj/2 at/ADP/prep/2 Netflix/PROPN/pobj/4",
            ["amazon | take | aim", "amazon | take aim at | netflix"],
        ),
        (
            "GM/PROPN/nsubj/2 recalls=recall/VERB/ROOT/0 thousands=thousand/NOUN/dobj/2 "
            "of/ADP/prep/3 cars/NOUN/pobj/4",
            ["gm | recall | cars"],
        ),
        (
            "GM/PROPN/nsubj/4 does/AUX/aux/4 n't/PART/neg/4 plan/VERB/ROOT/0 "
            "to/PART/aux/6 buy/VERB/xcomp/4 Ford/PROPN/dobj/6",
            ["gm | not plan to buy | ford"],
        ),
        (
            "GM/PROPN/nsubj/2 finds=find/VERB/ROOT/0 no/DET/det/4 fault/NOUN/dobj/2",
            ["gm | find no | fault"],
        ),
        (
            "Meet/VERB/ROOT/0 Bezos/PROPN/dobj/1 who/PRON/nsubj/4 owns=own/VERB/relcl/2 Amazon/PROPN/dobj/4",
            ["bezos | own | amazon"],
        ),
        (
            "GM/PROPN/nsubj/2 denies=deny/VERB/ROOT/0 "
            "Ford/PROPN/nsubj/4 bought=buy/VERB/ccomp/2 Fiat/PROPN/dobj/4",
            [],
        ),
        ("It/PRON/nsubj/2 buys=buy/VERB/ROOT/0 Zappos/PROPN/dobj/2", []),
        ("Amazon/PROPN/nsubj/2 buys=buy/VERB/ROOT/0 Whole/PROPN/dobj/2 .../PUNCT/punct/2", []),
        ("Amazon/PROPN/nsubj/2 compra/VERB/ROOT/0 Zappos/PROPN/dobj/2", []),
    ],
)
def test_propositions_of_trees_written_out(written, expected):
    assert triples(tree(written)) == expected


@pytest.mark.text
@pytest.mark.parametrize(
    ("headline", "expected"),
    [
        ("Amazon to acquire Whole Foods for $13.7 billion", "amazon | acquire | whole foods"),
        ("Amazon To Acquire Whole Foods", "amazon | acquire | whole foods"),
        ("AMAZON BUYS WHOLE FOODS", "amazon | buy | whole foods"),
        ("amazon is buying whole foods", "amazon | buy | whole foods"),
        ("Amazon Won't Buy Whole Foods", "amazon | not buy | whole foods"),
        ("Whole Foods acquired by Amazon", "whole foods | be acquired by | amazon"),
        ("Samsung Unveils Galaxy S5 In Barcelona", "samsung | unveil | galaxy s5"),
        ("Rolling Stones resume tour", "rolling stones | resume | tour"),
    ],
)
def test_propositions_of_parsed_headlines(headline, expected):
    clause, _ = split_clauses([clean(headline), "Some buyers prefer the Galaxy S5"])
    (parsed,) = parse([clause.sentence], "en_core_web_sm")
    assert triples(parsed, clause.names) == [expected]
