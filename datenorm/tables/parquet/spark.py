"""Keep Spark from shifting the old dates of a new column.

Spark 2, and later versions in legacy mode, count old dates in the Julian calendar, and say so in the footer. Spark
then converts every date and instant of that file as it reads. Ours are Gregorian already.
"""

from collections.abc import Collection

from datenorm.errors import FileError
from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet.thrift import FALSE, Struct

LEGACY, VERSION = b"org.apache.spark.legacyDateTime", b"org.apache.spark.version"
TIMESTAMP, IS_UTC = 8, 1  # LogicalType, TimestampType
# Spark converts what is earlier: days before 1582-10-15, and milliseconds or microseconds before 1900.
FIRST_UNSHIFTED = {6: -141_427, 9: -2_208_988_800_000, 10: -2_208_988_800_000_000}  # by converted type


def settle_calendar(name: str, metadata: dict[bytes, bytes], footer: Struct, new: Collection[int]) -> None:
    """Remove Spark's legacy flag if it would shift a `new` leaf column. Raise if another column needs the flag."""
    before_spark_3 = metadata.get(VERSION, b"3") < b"3"
    if LEGACY not in metadata and not before_spark_3:
        return
    leaves = [element for element in footer[ids.SCHEMA][1][1:] if not element.get(ids.CHILDREN)]
    old = {leaf for leaf, element in enumerate(leaves) if _may_hold_old_values(footer, leaf, element)}
    if old.isdisjoint(new):
        return
    if others := old.difference(new):
        ours, theirs = (leaves[min(each)][ids.NAME].decode() for each in (old - others, others))
        raise FileError(
            f"{name}: Spark would shift the old dates of column {ours!r}, as {theirs!r} needs its legacy calendar: "
            "write the file again with spark.sql.parquet.datetimeRebaseModeInWrite=CORRECTED"
        )
    metadata.pop(LEGACY, None)
    if before_spark_3:
        metadata[VERSION] = b"3.0.0"  # the first with Gregorian dates; it still reads INT96 as Spark 2 wrote it


def _may_hold_old_values(footer: Struct, leaf: int, element: Struct) -> bool:
    timestamp = element.get(ids.LOGICAL_TYPE, {}).get(TIMESTAMP)
    first = FIRST_UNSHIFTED.get(element.get(ids.CONVERTED_TYPE, -1))
    if first is None or (timestamp is not None and timestamp.kinds[IS_UTC] == FALSE):
        return False
    for group in footer[ids.ROW_GROUPS][1]:
        meta = group[ids.CHUNKS][1][leaf][ids.META]
        statistics = meta.get(ids.STATISTICS, {})
        least = statistics.get(ids.MIN, statistics.get(ids.OLD_MIN))
        if least is None and statistics.get(ids.NULLS) != meta[ids.VALUES]:
            return True
        if least is not None and int.from_bytes(least, "little", signed=True) < first:
            return True
    return False
