"""A tweet or a headline without its links, tags, asides and wire-service marks."""

import html
import re
import unicodedata

from linker_spark.text.paraphrases.lexicon import FUNCTION_WORDS, load_lexicon

MAX_TEXT_CHARACTERS = 1000
CUT = "..."  # the feed cut the text short here

_PUNCTUATION = str.maketrans({"‘": "'", "’": "'", "`": "'", "“": '"', "”": '"', "–": " - ", "—": " - "})
_PICTURES = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b-\u200f\u2190-\u2bff\ufe00-\ufeff\U0001f000-\U000effff]+")
_RETWEET = re.compile(r"^\s*(?:(?:RT|MT) @\w+:? *)+", re.IGNORECASE)
_LINK = re.compile(r"(?:https?://|www\.|pic\.twitter\.com/)\S*|\bvia @\w+")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>")
_WIRE_SLUG = re.compile(r"^(?:(?:UPDATE|WRAPUP) ?\d+|[A-Z]{2,}(?: [A-Z]{2,})+|[A-Z]{5,}|RPT)-(?=[A-Z'])")
_TAG = re.compile(r"(?<!\w)[#@](?=[^\W\d])(\w+)")
_WORD_START = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|_")
_NOT_WORDS = re.compile(r"[\W_]+")


def clean(text: str) -> str:
    """The words of a text that report its news."""
    text = html.unescape(html.unescape(text))  # feeds often escape twice
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    text = _PICTURES.sub(" ", text.translate(_PUNCTUATION).replace("\n", " | "))
    text = _ASIDE.sub(" ", _LINK.sub(" | ", _RETWEET.sub("", text)))
    if "#" in text or "@" in text:
        text = " | ".join(map(_without_tags, text.split("|")))
    return _WIRE_SLUG.sub("", " ".join(text.split()).strip("| "))


def repeat_key(cleaned: str) -> str:
    """What repeats share: texts that differ only in case and punctuation, unless one of them asks."""
    return _NOT_WORDS.sub(" ", cleaned.lower()).strip() + "?" * ("?" in cleaned)


def _without_tags(text: str) -> str:
    """Closing tags are dropped, except one that the sentence needs: "Amazon buys #WholeFoods #tech"."""
    words = text.split()
    end = len(words)
    while end and _TAG.fullmatch(words[end - 1]):
        end -= 1
    before, last = ["", "", *(word.lower() for word in words[:end])][-2:]
    unfinished = last in FUNCTION_WORDS or before in ("to", "will") or load_lexicon().is_inflected_verb(last)
    return _TAG.sub(lambda tag: _WORD_START.sub(" ", tag[1]), " ".join(words[: end + unfinished]))
