"""Headlines rewritten as the plain sentences that a parser was trained on."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from linker_spark.readers.word_endings import VERB
from linker_spark.text.paraphrases.casing import Casing
from linker_spark.text.paraphrases.lexicon import load_lexicon, word_set

# Names that the parser knows well stand in for all others, so that "Transformers 4" is one plain noun.
NAME, PLURAL_NAME = STAND_INS = ("Obama", "Democrats")
HYPHEN = "\u2011"  # spaCy splits words at an ordinary one

_BREAK = re.compile(r"[:;!](?: |$)| [-|]+ |--|(?<=[a-z]{4})\. |(?<=\?)['\"]? |(?<=\.\.\.) ")
_QUOTED_TITLE = re.compile(r"""(?<![^ ])['"]([A-Z0-9](?:[^'" ]|'s)*(?: (?:[^'" ]|'s)+){0,6}?)['"](?!\w)""")
_QUOTE = re.compile(r"""(?<![^ ])'|"|(?<!s)'(?!\w)""")
_HELD = "\x00"  # stands for a quoted title while the words around it are recased
_NAME_WORD = r"(?:(?:[A-Z]\.)+|(?:Mr|Mrs|Dr|St|Jr|Mt)\.|\x00|[a-z]?[A-Z]\w*(?:(?:[-&.+/]|'(?=[A-Z]))\w+)*\+?)"
_VERSION = r"\d[\w.]*\b(?![%,]| ?(?:percent|pct|million|billion))"
_NAME = re.compile(rf"(?<![\w$.])(?!I\b){_NAME_WORD}(?: (?:(?:of|of the|&) )?{_NAME_WORD}| {_VERSION})*")
_AMOUNT = re.compile(
    r"(?<![\w.])(?:US)?([$£€]?\d[\d.,]*)[ -]?(?:(b|bn|bln|billion)|m|mn|mln|million)\b", re.I
)
_INNER_HYPHEN = re.compile(r"(?<=\w)-(?=\w)")
_STAND_IN = re.compile("|".join(STAND_INS))
_MIN_WORDS = 3
# After these, "to" is no future: "how to", "in talks to", "close to".
_TAKES_INFINITIVE = word_set(
    "how why what where when way ways reason reasons things tips time deal bid plan push move need want vow "
    "set ready likely unlikely close closer due able first last free right about aim seek look agree "
    "continue fail try hope help return come go back"
)


def with_names(words: Sequence[str], names: Sequence[str]) -> list[str]:
    """A parsed clause's words in lower case, with the names back in place of their stand-ins."""
    unused = iter(names)
    named = (word if word.islower() else _STAND_IN.sub(lambda _: next(unused, ""), word) for word in words)
    return [word.replace(HYPHEN, "-").lower() for word in named]


class Clause(NamedTuple):
    """One statement of a text, rewritten for the parser."""

    text: int  # which of the day's texts
    sentence: str
    names: list[str]  # one for each stand-in


def split_clauses(cleaned: Sequence[str]) -> list[Clause]:
    """The statements in one day's texts. A question reports nothing, and is left out."""
    parts = [
        (number, part.strip())
        for number, text in enumerate(cleaned)
        for part in _BREAK.split(text)
        if part.count(" ") >= _MIN_WORDS - 1
    ]
    casing = Casing(part for _, part in parts)
    clauses = (_rewrite(number, part, casing) for number, part in parts if "?" not in part)
    return [clause for clause in clauses if clause.sentence.count(" ") >= _MIN_WORDS - 1]


def _rewrite(number: int, part: str, casing: Casing) -> Clause:
    titles = iter(_QUOTED_TITLE.findall(part))
    sentence = casing.restore(_QUOTE.sub("", _QUOTED_TITLE.sub(_HELD, part)))
    sentence = _AMOUNT.sub(lambda amount: f"{amount[1]} {'billion' if amount[2] else 'million'}", sentence)
    names = []

    def stand_in(name: re.Match[str]) -> str:
        names.append(re.sub(_HELD, lambda _: next(titles), name[0]))
        following = sentence[name.end() + 1 :].partition(" ")[0]
        is_plural = name[0].endswith("s") or sentence.endswith((" and ", ", "), 0, name.start())
        return PLURAL_NAME if is_plural and load_lexicon().is_lemma(following, VERB) else NAME

    return Clause(number, _with_future(_INNER_HYPHEN.sub(HYPHEN, _NAME.sub(stand_in, sentence))), names)


def _with_future(sentence: str) -> str:
    """Turns `Amazon to acquire` into `Amazon will acquire`."""
    subject, found, rest = sentence.partition(" to ")
    if not found:
        return sentence
    lexicon, words = load_lexicon(), subject.split()
    negation = " not" * (words[-1:] == ["not"])
    words = words[:-1] if negation else words
    verb = next((word for word in rest.split() if not word.endswith("ly")), "")
    if not words or not lexicon.is_lemma(verb, VERB) or words[-1] in _TAKES_INFINITIVE:
        return sentence
    # The first word is the subject, whatever else it could be: "Regulators to probe".
    for word in words[1:]:
        if lexicon.is_inflected_verb(word) or word in ("will", "may", "could", "can"):
            return sentence
    return f"{' '.join(words)} will{negation} {rest}"
