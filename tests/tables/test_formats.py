"""Which files are tables, and what is wrapped around them."""

import bz2
import gzip
import io
import lzma
import random
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datenorm import FileError
from datenorm.tables import identify

TABLE = b"x,d\n" + b"1,14 Mar 2021\n" * 300
CLEANED = b"x,d,d_raw\n" + b"1,2021-03-14,\n" * 300


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def parquet():
    pq.write_table(pa.table({"d": ["14 Mar 2021"]}), out := io.BytesIO())
    return out.getvalue()


NO_TABLES = {
    "JSON Lines": b'{"id": 1, "d": "14 Mar 2021"}\n{"id": 2, "d": "15 Mar 2021"}\n',
    "JSON or": b'[\n  {\n    "id": 1,\n    "d": "14 Mar 2021"\n  }\n]\n',
    "JSON,": b'[1, "14 Mar 2021"]\n[2, "15 Mar 2021"]\n',
    "is JSON": '{"d": "14 Mar 2021"}\n'.encode("utf-16"),
    "or JSON": gzip.compress(b'{"d": "14 Mar 2021"}\n'),
    "XML": b'<?xml version="1.0"?>\n<rows><d>May 3, 2020</d></rows>\n',
    "is XML": b"<rows>\n<d>May 3, 2020</d>\n</rows>\n",
    "HTML": b"<!DOCTYPE html>\n<table><tr><td>May 3, 2020</td></tr></table>\n",
    "SQL": b"INSERT INTO t VALUES (1,'2021-03-14');\n" * 3,
    "PDF": b"%PDF-1.7\n",
    "binary data": random.Random(1).randbytes(5000),
    "is binary": bytes(5000),
    "Excel workbook": zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}),
    "holds 2 files": zipped({"a.csv": TABLE, "b.csv": TABLE}),
}


@pytest.mark.parametrize(("kind", "content"), NO_TABLES.items(), ids=NO_TABLES)
def test_content_that_is_no_table_is_refused(table_of, kind, content):
    assert identify("export", lambda: io.BytesIO(content)) is None
    for name in ("export", "export.csv"):
        with pytest.raises(FileError, match=kind):
            table_of(content, name)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (TABLE, "csv"),
        (b"Rents\n\n" + TABLE, "csv"),
        (b"1\x012021-03-14\n2\x01\\N\n", "csv"),
        (b"2021-03-14\n2021-03-15\n2021-03-16\n", "csv"),
        (b"[id],[day]\n1,2021-03-14\n", "csv"),
        (b"{1F3A},2021-03-14\n{2B00},2021-03-15\n", "csv"),
        (b'{"a": 1}\t2021-03-14\n{"a": 2}\t2021-03-15\n', "csv"),
        (b"<id>,<day>\n1,2021-03-14\n", "csv"),
        (TABLE.decode().encode("utf-16-be"), "csv"),
        (gzip.compress(TABLE), "csv"),
        (zipped({"in/a.csv": TABLE, "__MACOSX/in/._a.csv": "x"}), "csv"),
        (parquet(), "parquet"),
        (b"", None),
        (b"These files come from the office.\nAsk there, or write, for more.\nThanks.\n", None),
        (b"2021-03-14 10:00:00,123 INFO started\n" * 5, None),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_a_file_with_no_suffix_is_told_by_its_content(table_of, content, expected):
    assert identify("000000_0", lambda: io.BytesIO(content)) == expected
    assert expected is None or table_of(content, "000000_0").format.name == expected


def test_a_telling_name_saves_opening_the_file():
    names = ["a.csv.bz2", "a.TSV.xz", "a.pq", "a.xlsx", "a.png", "app.log.1.gz", "in/README", "a.csv.part"]
    assert [identify(name, opener=None) for name in names] == ["csv", "csv", "parquet", *[None] * 5]


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("codec", [bz2, lzma])
def test_compression_is_kept(rewrite, codec):
    in_two_streams = codec.compress(TABLE[:1000]) + codec.compress(TABLE[1000:])
    assert codec.decompress(rewrite(in_two_streams)) == CLEANED


@pytest.mark.usefixtures("small_batches")
def test_a_zip_archive_keeps_the_name_of_its_table(rewrite):
    archive = zipfile.ZipFile(io.BytesIO(rewrite(zipped({"in/a.csv": TABLE}), name="t.zip")))
    assert {name: archive.read(name) for name in archive.namelist()} == {"in/a.csv": CLEANED}


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress, lambda table: zipped({"a.csv": table})])
def test_compressed_data_that_is_cut_short_is_refused(rewrite, pack):
    with pytest.raises(FileError, match="cut short or damaged"):
        rewrite(pack(TABLE)[:-12], name="export")
