"""A paraphrases folder: three tables with a file for each day, and the rules drawn from all of them."""

from dataclasses import dataclass

import pyarrow as pa

from linker_spark import schemas
from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location

PARAPHRASES = "paraphrases"
RANKED_BY = "ranked_by"  # in the manifest. A folder without it is shown by the default score.
DAILY_TABLES = {"texts": schemas.NEWS, "propositions": schemas.PROPOSITIONS, "instances": schemas.INSTANCES}


@dataclass(frozen=True)
class Day:
    """One day's files in a paraphrases folder."""

    folder: Location
    name: str  # as in 2014-03-10

    def file(self, table: str) -> Location:
        """Where one of its `DAILY_TABLES` is."""
        return self.folder / table / f"{self.name}.parquet"

    def read(self, table: str) -> pa.Table:
        """One of its tables, or an error that names the damaged file."""
        try:
            return self._existing(table).read_table(DAILY_TABLES[table])
        except pa.ArrowInvalid as error:
            raise LinkerError(f"{self.file(table)} is damaged ({error}). Restore it from a copy.") from None

    def write(self, table: str, rows: list[tuple]) -> None:
        """Stores the rows of one of its tables."""
        self.file(table).write_table(table_of(rows, DAILY_TABLES[table]))

    def copy_to(self, folder: Location) -> None:
        """Copies its files into another paraphrases folder."""
        for table in DAILY_TABLES:
            self._existing(table).copy_to(Day(folder, self.name).file(table))

    def _existing(self, table: str) -> Location:
        if not self.file(table).exists():
            raise LinkerError(f"{self.file(table)} is missing. Restore it from a copy.")
        return self.file(table)


def table_of(rows: list[tuple], schema: pa.Schema) -> pa.Table:
    """The rows as a table."""
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def rows_of(table: pa.Table | pa.RecordBatch) -> list[tuple]:
    """The table as rows."""
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
