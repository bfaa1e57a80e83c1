"""What a user can ask of `mine-paraphrases`."""

from dataclasses import dataclass

from linker_spark.errors import LinkerError

DATE_ORDERS = ("dmy", "mdy", "ymd")
SCORES = ("spread", "chirps")  # the first is the default


@dataclass(frozen=True)
class NewsColumns:
    """Where news files keep what: a name or a number from 1. One that is not given is found from the file."""

    date: str | int | None = None
    text: str | int | None = None
    id: str | int | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise LinkerError(f"--date-order must be one of {', '.join(DATE_ORDERS)}, not {self.date_order}.")

    def given(self) -> dict[str, str]:
        """The columns that the user named, by role."""
        columns = {"id": self.id, "date": self.date, "text": self.text}
        return {role: str(column) for role, column in columns.items() if column is not None}
