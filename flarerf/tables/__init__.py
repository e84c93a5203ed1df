"""Tables as people save them: one reader and one writer for text, Excel and Parquet files."""

from flarerf.tables.dates import looks_like_dates
from flarerf.tables.names import find_column, require_column
from flarerf.tables.reader import read_header, read_table
from flarerf.tables.writer import write_table

__all__ = ["find_column", "looks_like_dates", "read_header", "read_table", "require_column", "write_table"]
