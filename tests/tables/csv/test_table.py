import codecs
import csv
import gzip
import io

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datenorm import FileError, UsageError
from datenorm.tables import CsvOptions, format_of, output_name, read_cell
from datenorm.tables.csv import table as csv_table

A, B, ISO_A, ISO_B = "14 Mar 2021", "15 Mar 2021", "2021-03-14", "2021-03-15"


def column(table, name):
    return [text for batch in table.batches() for text in batch.column(name).to_pylist()]


@pytest.mark.parametrize(
    "other",
    ["00731", '"007"', "9007199254740993", "NA", "None", '"1,50"', "#1", '5" pipe', '"x"y', '""', "", " a ", "\0"],
)
def test_other_cells_keep_their_bytes(rewrite, other):
    before = f"x,d,y\n{other},{A},\n,{B},{other}\n"
    assert rewrite(before).decode() == f"x,d,y,d_raw\n{other},{ISO_A},,\n,{ISO_B},{other},\n"


REWRITES = {
    "no last line end": (f"x,d\n1,{A}", f"x,d,d_raw\n1,{ISO_A},"),
    "mixed line ends": (f"x,d\r\n1,{A}\n2,{B}\r3,\r\n", f"x,d,d_raw\r\n1,{ISO_A},\n2,{ISO_B},\r3,,\r\n"),
    "blank lines": (f"\nx,d\n\n1,{A}\n\n\n2,{B}\n\n", f"\nx,d,d_raw\n\n1,{ISO_A},\n\n\n2,{ISO_B},\n\n"),
    "repeated names": (f"x,x,,d\n1,2,3,{A}\n", f"x,x,,d,d_raw\n1,2,3,{ISO_A},\n"),
    "quoted dates": (
        f'"x","d"\n"1","{A}"\n"2",""\n"3","a ""b"", c"\n',
        f'"x","d","d_raw"\n"1","{ISO_A}",\n"2","",\n"3",,"a ""b"", c"\n',
    ),
    "formula": (f'x,d\n1,{A}\n2, =1+1\n3,"=A1"\n', f'x,d,d_raw\n1,{ISO_A},\n2,, =1+1\n3,,"=A1"\n'),
    "short and long rows": (
        f"x,d,y\n1,{A},a\n2,soon\n3\n4,late,a,b,c\n5,{B},a\n",
        f"x,d,y,d_raw\n1,{ISO_A},a,\n2,,,soon\n3,,,\n4,,a,late,b,c\n5,{ISO_B},a,\n",
    ),
    "closing delimiters": (f"x,d\n1,{A},\n2,soon,\n", f"x,d,d_raw\n1,{ISO_A},,\n2,,soon,\n"),
    "short header": (f"x,d\n1,{A},a\n2,soon,b\n", f"x,d,,d_raw\n1,{ISO_A},a,\n2,,b,soon\n"),
    "title": (f"Sales\n\nx,d\n1,{A}\n", f"Sales\n\nx,d,d_raw\n1,{ISO_A},\n"),
    "padded title": (f"Sales,,\n,,\nx,d,y\n1,{A},2\n", f"Sales,,\n,,\nx,d,y,d_raw\n1,{ISO_A},2,\n"),
    "sep line": (f"sep=;\nx;d\n1,5;{A}\n", f"sep=;\nx;d;d_raw\n1,5;{ISO_A};\n"),
    "totals and notes": (
        f"d,x\n{A},1\n{B},2\nTotal,3\n\nSource: the office\n* provisional,\n",
        f"d,x,d_raw\n{ISO_A},1,\n{ISO_B},2,\nTotal,3\n\nSource: the office\n* provisional,\n",
    ),
    "last row unread": (f"d,x\n{A},1\n{B},2\nsoon,3\n", f"d,x,d_raw\n{ISO_A},1,\n{ISO_B},2,\n,3,soon\n"),
    "first row unread": (f"x,d\nAl,soon\nBo,{A}\nCy,{B}\n", f"x,d,d_raw\nAl,,soon\nBo,{ISO_A},\nCy,{ISO_B},\n"),
    "joined exports": (f"x,d\n1,{A}\nx,d\n2,{B}\n", f"x,d,d_raw\n1,{ISO_A},\nx,d\n2,{ISO_B},\n"),
    "lone column": (f"d\n{A}\n{B}\n", f"d,d_raw\n{ISO_A},\n{ISO_B},\n"),
    "lone column with commas": ("d\nMay 3, 2020\nMay 33, 2020\n", 'd,d_raw\n2020-05-03,\n,"May 33, 2020"\n'),
    "backslash quotes": (
        f'x,d\n"a \\"b\\", c",{A}\n"\\\\",{B}\n',
        f'x,d,d_raw\n"a \\"b\\", c",{ISO_A},\n"\\\\",{ISO_B},\n',
    ),
    "tabs without quoting": (f'x\td\n"Weird\t{A}\nb\t{B}\n', f'x\td\td_raw\n"Weird\t{ISO_A}\t\nb\t{ISO_B}\t\n'),
    "single quotes": ("'x','d'\n'1','May 3, 2020'\n", "'x','d','d_raw'\n'1','2020-05-03',\n"),
    "lines of spaces and delimiters": (
        f"x,d\n  \n1,{A}\n,\n , \n2,{B}\n\t\n\x1a",
        f"x,d,d_raw\n  \n1,{ISO_A},\n,\n , \n2,{ISO_B},\n\t\n\x1a",
    ),
    "header only": ("x,d\n", "x,d,d_raw\n"),
}


@pytest.mark.parametrize(("before", "after"), REWRITES.values(), ids=REWRITES)
def test_only_the_dates_change(rewrite, table_of, before, after):
    assert rewrite(before).decode() == after
    again = table_of(after)
    assert again.names[-1] == "d_raw"
    assert len(column(again, "d")) == len(column(table_of(before), "d"))
    assert rewrite(before, []).decode() == before


def test_a_file_without_a_header_gets_none(rewrite):
    assert rewrite(f"1,{A}\n2,soon\n3,{B}\n", ["column_2"]).decode() == f"1,{ISO_A},\n2,,soon\n3,{ISO_B},\n"


def test_two_columns_each_get_their_own_raw(rewrite):
    after = rewrite(f"d,x,e\n{A},1,late\nsoon,2,{B}\n{A},3,{B}\n", ["e", "d"]).decode()
    assert after == f"d,x,e,e_raw,d_raw\n{ISO_A},1,,late,\n,2,{ISO_B},,soon\n{ISO_A},3,{ISO_B},,\n"


def test_a_lone_column_loses_no_row_without_raw(rewrite):
    assert rewrite(f"d\n{A}\nsoon\n{B}\n", raw=False).decode() == f'd\n{ISO_A}\n""\n{ISO_B}\n'


def test_a_row_that_loses_its_only_text_stays_a_row(rewrite):
    after = rewrite(f"x,d,e\n1,{A},{A}\n,soon,late\n ,,late\n2,soon,{B}\n3,{B},{B}\n", ["d", "e"], raw=False).decode()
    assert after == f'x,d,e\n1,{ISO_A},{ISO_A}\n,"",\n ,"",\n2,,{ISO_B}\n3,{ISO_B},{ISO_B}\n'


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        (f"x,d\n'Heroes',{A}\n\"red,green\",{B}\n", ["'Heroes'", "red,green"]),
        (f"d,x,y\n{A},'Heroes',1\n{B},plain,2\n", ["'Heroes'", "plain"]),
        (f"d,x,y\n{A},'Tis,1\n{B},the dogs',2\n", ["'Tis", "the dogs'"]),
        (f'x,d\n"C:\\dir\\",{A}\n"b",{B}\n', ["C:\\dir\\", "b"]),
        (f'x,d\n"a \\"b\\" c",{A}\n"b",{B}\n', ['a "b" c', "b"]),
        (f'x,d\n"a, ""b""",{A}\nc,{B}\n', ['a, "b"', "c"]),
        (f"x,d\n'a,b',{A}\nc,{B}\n", ["a,b", "c"]),
    ],
)
def test_standard_quoting_wins_wherever_it_parses(table_of, content, cells):
    assert column(table_of(content), "x") == cells


@pytest.mark.parametrize("content", [b"", b"\n\n", codecs.BOM_UTF8, codecs.BOM_UTF16_LE])
def test_an_empty_file_has_no_columns(rewrite, table_of, content):
    assert table_of(content).names == []
    assert rewrite(content, []) == content


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("rows", [2, 200])
@pytest.mark.parametrize(
    ("bom", "encoding", "mark", "end", "other", "written"),
    [
        (codecs.BOM_UTF8, "utf-8", ",", "\n", "é", A),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\t", "\r\n", "😀", "14. März 2021"),
        (codecs.BOM_UTF16_BE, "utf-16-be", ",", "\n", "上", "14. März 2021"),
        (codecs.BOM_UTF32_LE, "utf-32-le", ",", "\n", "é", A),
        (b"", "utf-16-le", "\t", "\r\n", "é", A),
        (b"", "cp1252", ";", "\r\n", "1,50 €", "14. März 2021"),
        (b"", "cp932", ",", "\r\n", "東京のソフト", "2021年3月14日"),
        (b"", "cp932", "|", "\r\n", "ポイントの表", "2021年3月14日"),
        (b"", "ascii", ",", "\r", "a", A),
    ],
)
def test_encoding_and_line_ends_are_kept(rewrite, rows, bom, encoding, mark, end, other, written):
    before = f"d{mark}x{mark}y{end}" + f"{written}{mark}{other}{mark}1{end}" * rows
    after = f"d{mark}x{mark}y{mark}d_raw{end}" + f"{ISO_A}{mark}{other}{mark}1{mark}{end}" * rows
    assert rewrite(bom + before.encode(encoding)) == bom + after.encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1252", ["3 août 2021", "4 février 2021", "5 décembre 2021"]),
        ("cp1250", ["3 października 2021", "4 września 2021"]),
        ("cp1250", ["3. března 2021", "4. června 2021", "5. září 2021"]),
        ("cp1254", ["3 Şubat 2021 Çarşamba", "4 Ağustos 2021 Salı", "5 Kasım 2021 Perşembe", "değişiklik yapılmadı"]),
        ("cp1251", ["3 марта 2021 г.", "4 апреля 2021 г."]),
        ("cp1251", ["3 мая 2021"]),
        ("koi8-r", ["3 марта 2021", "4 апреля 2021"]),
        ("cp1253", ["3 Μαρτίου 2021", "4 Απριλίου 2021"]),
        ("cp874", ["3 มีนาคม 2564", "4 เม.ย. 2564"]),
        ("cp1256", ["3 مارس 2021", "4 أبريل 2021"]),
        ("gbk", ["2021年3月14日"]),
        ("big5", ["民國110年3月14日"]),
        ("cp949", ["2021년 3월 14일 일요일", "배송 완료"]),
        ("cp932", ["令和3年3月14日"]),
        ("euc-jp", ["2021年3月14日"]),
    ],
)
def test_dates_in_legacy_code_pages_are_read(table_of, encoding, texts):
    content = "x;d\n" + "".join(f"1;{text}\n" for text in texts)
    assert column(table_of(content.encode(encoding)), "d") == texts


@pytest.mark.usefixtures("small_batches")
def test_an_encoding_that_shows_late_still_counts(table_of):
    table = table_of(("x,d\n" + f"1,{A}\n" * 500 + "2,14. März 2021\n").encode("cp1252"))
    assert column(table, "d")[-1] == "14. März 2021"
    assert table.describe().encoding == "cp1252"


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("late", [r'"5\""', r'"a \"b\", c"', r'"C:\dir\"'])
def test_a_backslash_before_a_quote_is_judged_where_it_shows(rewrite, late):
    before = "x,d\n" + f'"a",{A}\n' * 300 + f"{late},{B}\n" + f'"b",{A}\n' * 300
    assert rewrite(before).decode() == before.replace(A, f"{ISO_A},").replace(B, f"{ISO_B},").replace(
        "d\n", "d,d_raw\n"
    )


def test_bytes_survive_a_wrong_encoding(rewrite):
    before = b"x,d\n\x81\xff,14 Mar 2021\n1,\xe4\x81\n"
    assert rewrite(before, encoding="utf-8") == b"x,d,d_raw\n\x81\xff,2021-03-14,\n1,,\xe4\x81\n"


@pytest.mark.usefixtures("small_batches")
def test_quotes_hold_across_blocks(rewrite):
    note = '"' + f'a ""b"",\n9,{A}\r\n' * 90 + '"'
    before = "x,d\n" + f"{note},{A}\n1,{B}\n" * 40 + "\nTotal,\n"
    assert rewrite(before).decode() == "x,d,d_raw\n" + f"{note},{ISO_A},\n1,{ISO_B},\n" * 40 + "\nTotal,\n"


@given(st.lists(st.tuples(st.text('",\r\n aé'), st.sampled_from([A, "", 'a,"\n']), st.text('",\n a')), max_size=8))
def test_what_the_standard_library_writes_comes_back(rewrite, rows):
    out = io.StringIO()
    csv.writer(out).writerows([("x", "d", "y"), *rows, ("", A, "")])
    after = rewrite(out.getvalue(), delimiter=",", header=1).decode()
    expected = [
        [x, ISO_A if d == A else "", y, "" if d == A else d] if f"{x}{d}{y}".strip(" ") else [x, d, y]
        for x, d, y in rows
    ]
    assert list(csv.reader(io.StringIO(after, newline="")))[1:-1] == expected


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(("codec", "name"), [("gzip", "T.CSV.GZ"), ("zstd", "t.csv.zst")])
def test_compression_is_kept(rewrite, codec, name):
    before = pa.compress(("x,d\n" + f"1,{A}\n" * 300).encode(), codec, asbytes=True)
    after = pa.CompressedInputStream(pa.BufferReader(rewrite(before, name=name)), codec).read()
    assert after.decode() == "x,d,d_raw\n" + f"1,{ISO_A},\n" * 300


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("rows", [1, 300])
def test_a_quote_that_never_closes_names_its_line(rewrite, rows):
    with pytest.raises(FileError, match=rf"t\.csv: line {rows + 2}: a quote .* never closes"):
        rewrite("x,d\r\n" + f"1,{A}\r\n" * rows + f'"2,{A}\r\n3,{B}\r\n')


def test_a_truncated_gzip_file_names_its_line(rewrite):
    content = gzip.compress(("x,d\n" + "".join(f"{n},{A}\n" for n in range(5000))).encode())
    with pytest.raises(FileError, match=r"t\.csv\.gz: after line 2,\d\d\d: the gzip data is cut short"):
        rewrite(content[: len(content) // 2], name="t.csv.gz")


@pytest.mark.usefixtures("small_batches")
def test_limits_are_refused_plainly(rewrite, monkeypatch):
    with pytest.raises(FileError, match="20,001 columns, and the limit is 20,000"):
        rewrite("d" + ",x" * 20_000 + "\n" + A + ",1" * 20_000 + "\n")
    monkeypatch.setattr(csv_table, "MAX_RECORD_BYTES", 1 << 20)
    for above, size in [(1, 5 << 20), (1, 1 << 20), (30, 1 << 20)]:
        with pytest.raises(FileError, match=f"line {above + 2}: this record is over the limit of 1 MiB"):
            rewrite("x,d\n" + f"1,{A}\n" * above + "x" * size + f",{A}\n" + f"1,{A}\n" * 50)
    assert rewrite("x,d\n" + ("x" * ((1 << 20) - 12) + f",{A}\n") * 3).count(ISO_A.encode()) == 3


def test_stated_options_win(table_of):
    table = table_of(f"a,b\n1,2\nx:d\né:{A}\n".encode("cp850"), encoding="cp850", delimiter=":", header=3)
    assert (table.names, column(table, "x")) == (["x", "d"], ["é"])
    assert table_of("x,d\n1,2\n", header=False).names == ["column_1", "column_2"]
    with pytest.raises(FileError, match="no header on line 9"):
        table_of("x,d\n1,2\n", header=9)


@pytest.mark.parametrize("stated", [{"encoding": "klingon"}, {"encoding": "zip"}, {"delimiter": "||"}, {"header": 0}])
def test_wrong_options_are_usage_errors(stated):
    with pytest.raises(UsageError, match=next(iter(stated))):
        CsvOptions(**stated)


@pytest.mark.usefixtures("small_batches")
def test_rows_count_from_the_first_data_row(table_of):
    table = table_of("Title\nx,d\n\n" + "".join(f"{n},{A}\n\n" for n in range(300)))
    assert [read_cell(table, "x", row) for row in (0, 299, 300)] == ["0", "299", None]


def test_a_sample_skips_empty_cells(table_of):
    (batch,) = table_of("x,d\n" + '1,\n2,""\n' * 50 + f"3,{A}\n").batches()
    cells, filled = batch.sample("d", 5)
    assert (cells.to_pylist(), filled) == ([A], 1)


def test_names_tell_the_format():
    names = ["a.CSV", "a.tsv.GZ", "a.txt.zst", "a.snappy.Parquet", "a.json", "csv"]
    assert [format_of(name) for name in names] == ["csv", "csv", "csv", "parquet", None, None]
    assert [output_name("a.b.tsv.gz", to) for to in (None, "csv", "parquet")] == ["a.b.tsv.gz"] * 2 + ["a.b.parquet"]
