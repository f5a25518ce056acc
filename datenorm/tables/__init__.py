"""Read chosen fields of a table in batches, and write it again with only those fields changed.

It may import `parallel` and `errors`. It never loads the model: callers pass what it must know of dates as `Hints`.
To add a format, add a subpackage that implements `protocol`, and an entry in `formats.FORMATS`.
"""

from datenorm.tables.formats import format_of, identify, output_name
from datenorm.tables.nesting import read_cell
from datenorm.tables.protocol import Batch, Change, CsvOptions, Table

__all__ = ["Batch", "Change", "CsvOptions", "Table", "format_of", "identify", "output_name", "read_cell"]
