"""Sentences, found by rule: the parser would do it better, but is what we want to spare."""

import re

LONGEST_SENTENCE = 2_000  # characters; anything longer is a table or a list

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
    """A line break always ends a sentence."""
    end = _LOWER_CASE_END if text.islower() else _END
    return [sentence for line in end.sub("\\1\n", text).splitlines() if (sentence := line.strip())]
