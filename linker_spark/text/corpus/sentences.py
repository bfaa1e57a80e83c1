"""Sentences, found by rule: the parser would do it better, but is what we want to spare."""

import re
from operator import add

MAX_SENTENCE_CHARACTERS = 2_000  # anything longer is a table or a list

_ABBREVIATIONS = (
    "Mr Mrs Ms Dr Prof St Mt Ft Jr Sr Gen Col Lt Capt Sgt Gov Sen Rep Rev No Vol Fig Op vs ca cf pp al approx"
)
# The pattern starts with the stop itself, which lets `re` skip from one to the next.
_END = re.compile(
    r"([.!?](?<!\b[A-Zcv]\.)(?<!\.[a-z]\.)"
    + "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS.split())
    + r"""["'”’)\]]*)[ \t\xa0]+(?=["'“‘(\[]?[^\W_a-z])"""
)
# Without capitals to go by, only a stop after a longer word ends a sentence.
_LOWER_CASE_END = re.compile(r"([.!?](?:(?<=\w{4}.)|(?<= .))) +")


def split_sentences(text: str) -> list[str]:
    """The sentences of each line. No line sways another, so it does not matter where a file is cut."""
    sentences: list[str] = []
    for line in filter(None, text.splitlines()):
        words_and_stops = (_LOWER_CASE_END if line.islower() else _END).split(line)
        sentences += map(add, words_and_stops[::2], [*words_and_stops[1::2], ""])
    return list(filter(None, map(str.strip, sentences)))
