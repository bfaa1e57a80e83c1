"""Which of a news file's columns hold the date, the text and the id."""

from collections.abc import Sequence

from linker_spark.errors import LinkerError
from linker_spark.io.headings import Columns, match_headings
from linker_spark.text.paraphrases.dates import looks_like_date
from linker_spark.text.paraphrases.settings import NewsColumns

Places = dict[str, int]

_DATES_TRIED = 9
HEADINGS: Columns = {
    "id": ("idstr", "id", "tweetid", "statusid", "articleid", "newsid", "guid"),
    "date": (
        "date", "day", "createdat", "published", "publishedat", "publishdate", "publisheddate", "pubdate",
        "datetime", "timestamp", "time",
    ),
    "text": ("fulltext", "headline", "headlinetext", "title", "text", "content", "message", "tweet"),
}  # fmt: skip


def named_places(headings: Sequence[str], columns: NewsColumns, where: str) -> Places:
    """By the user's flags, and otherwise by the usual headings."""
    places = {}
    for role, column in columns.given().items():
        place = place_of(column, headings)
        if place is None:
            found = (
                f"the columns are {', '.join(headings)}"
                if any(headings)
                else f"there are {len(headings)}, unnamed"
            )
            raise LinkerError(f"{where}: no column '{column}' for --{role}-column; {found[:300]}.")
        places[role] = place
    unclaimed = ["" if place in places.values() else heading for place, heading in enumerate(headings)]
    return match_headings(unclaimed, HEADINGS) | places


def place_of(column: str, headings: Sequence[str]) -> int | None:
    """The place of a column that is given by its heading or by its number from 1."""
    if column.isdecimal():
        return int(column) - 1 if 1 <= int(column) <= len(headings) else None
    folded = [heading.strip().lower() for heading in headings]
    if column in headings:
        return headings.index(column)
    return folded.index(column.lower()) if column.lower() in folded else None


def completed_places(places: Places, sample: Sequence[Sequence[str]], where: str, *, has_day: bool) -> Places:
    """Tells from the first rows' cells what neither a flag nor a heading has told."""
    places = dict(places)

    def unclaimed() -> dict[int, list[str]]:
        width = max(map(len, sample), default=0)
        free = (place for place in range(width) if place not in places.values())
        cells = {place: [row[place] for row in sample if place < len(row) and row[place]] for place in free}
        return {place: filled for place, filled in cells.items() if filled}

    if "date" not in places:
        dated = {place: cells for place, cells in unclaimed().items() if _mostly_dates(cells)}
        # A number that could be a time may as well be an id, so it is the last resort.
        spelled = [place for place, cells in dated.items() if not cells[-1].isdecimal()]
        candidates = spelled or ([] if has_day else list(dated))
        if len(candidates) > 1:
            raise _undecided(where, "date", candidates)
        if candidates:
            places["date"] = candidates[0]
    if "text" not in places:
        spaces = {place: sum(cell.count(" ") for cell in cells) for place, cells in unclaimed().items()}
        candidates = [place for place, count in spaces.items() if 1.5 * count >= max(spaces.values())]
        if len(candidates) != 1:
            raise _undecided(where, "text", candidates)
        places["text"] = candidates[0]
    numbered = [place for place, cells in unclaimed().items() if all(map(str.isdecimal, cells))]
    if numbered and numbered[0] < places["text"]:
        places.setdefault("id", numbered[0])
    return places


def _mostly_dates(cells: Sequence[str]) -> bool:
    tried = cells[:_DATES_TRIED]
    return 2 * sum(map(looks_like_date, tried)) > len(tried)


def _undecided(where: str, role: str, places: Sequence[int]) -> LinkerError:
    found = (
        f"columns {' and '.join(str(place + 1) for place in places)} could each"
        if places
        else "no column can"
    )
    return LinkerError(f"{where}: {found} hold the {role}. Name it with --{role}-column.")
