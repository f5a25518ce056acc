"""Whole runs on realistic exports, compared with what Python's `csv` reads in them."""

import bz2
import csv
import io
import random
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest

import datenorm
from tests.lake.files import clean, put

NAMES = [
    *("New Balance", "Total", "Total Fitness", "Count Basie", "Mean Girls", "Dune: Part Two", "#1 Fan", "* starred"),
    *("'Heroes'", "'Tis", "the dogs'", "O'Brien", "red,green", "a;b", "a|b", '5" pipe', 'say "hi", twice', "C:\\dir\\"),
    *("two\nlines", "Doe, J", " padded ", "NA", "Müller", "東京", "=1+1", "Shop 12", "Acme", "The Great Escape", ""),
]
CELLS = {
    "shop": lambda rng: rng.choice(NAMES),
    "note": lambda rng: rng.choice(NAMES + [""] * 20),
    "code": lambda rng: f"{rng.randrange(999):05}",
    "rent": lambda rng: rng.choice(["9.50", "9.50", "", "1,200.00"]),
}
LAYOUTS = ["%d %b %Y", "%B %d, %Y", "%d.%m.%Y", "%m/%d/%Y", "%Y/%m/%d"]


def export(seed):
    """The text of a file, its delimiter, and its rows with each date as a date."""
    rng = random.Random(seed)
    names = [*rng.sample(list(CELLS), rng.randint(1, 4)), "opened"]
    rng.shuffle(names)
    rows, count, missing = [], rng.choice([3, 12, 60, 400]), rng.choice([0, 0.1, 0.4])
    for number in range(count):
        day = date(2021, 1, 14) + timedelta(rng.randrange(900) if number else 0)
        undated = number > 1 and rng.random() < (0.7 if number > count - 4 else missing)
        rows.append({name: CELLS[name](rng) if name in CELLS else None if undated else day for name in names})
    delimiter, layout, out = rng.choice(",,,;\t|"), rng.choice(LAYOUTS), io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(out, delimiter=delimiter, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"]))
    rows = [row for row in rows if any(row.values())]
    writer.writerow(names)
    writer.writerows((row | {"opened": row["opened"] and row["opened"].strftime(layout)}).values() for row in rows)
    return out.getvalue(), delimiter, rows


@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_no_row_is_lost_and_no_other_cell_changes(tmp_path, to):
    exports = {f"export{seed}": export(seed) for seed in range(150)}
    for name, (text, _, _) in exports.items():
        (tmp_path / "in" / name).mkdir(parents=True)
        (tmp_path / "in" / name / "t.csv").write_bytes(text.encode())
    datenorm.clean(tmp_path / "in", tmp_path / "out", to=to)
    for name, (text, delimiter, rows) in exports.items():
        output = tmp_path / "out" / name / f"t.{to}"
        if to == "csv":
            found = list(csv.DictReader(io.StringIO(output.read_bytes().decode(), newline=""), delimiter=delimiter))
        else:
            found = pq.read_table(output).to_pylist()
        read = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter)
        expected = [cells | {"opened": str(row["opened"] or "")} for cells, row in zip(read, rows, strict=True)]
        assert [{key: str(row[key] or "") for key in rows[0]} for row in found] == expected, name


@pytest.mark.parametrize(
    "text",
    ["opened,price\n14 Mar 2021,£0.50\n", "opened,price £\n14 Mar 2021,1\n", "Over £5\n\nopened,n\n14 Mar 2021,1\n"],
)
def test_text_is_not_converted_on_a_guess(tmp_path, text):
    (source := tmp_path / "t.csv").write_bytes(text.encode("cp1252"))
    (failed,) = datenorm.clean(source, tmp_path / "guessed", to="parquet").files
    assert "£" in failed.error
    assert "--encoding cp1252" in failed.error
    assert not list(tmp_path.rglob("t.parquet"))
    datenorm.clean(source, tmp_path / "kept")
    assert b"\xa3" in (tmp_path / "kept" / "t.csv").read_bytes()


def test_text_with_enough_evidence_is_converted(tmp_path):
    cities = ["München", "Köln", "Düsseldorf", "Gießen", "Lübeck £5"]
    text = "opened;city\n" + "".join(f"14. März 2021;{city}\n" for city in cities)
    (source := tmp_path / "t.csv.bz2").write_bytes(bz2.compress(text.encode("cp1252")))
    datenorm.clean(source, tmp_path / "out", to="parquet")
    found = pq.read_table(tmp_path / "out" / "t.parquet")
    assert (found["city"].to_pylist(), found["opened"].to_pylist()) == (cities, [date(2021, 3, 14)] * 5)


def test_a_long_row_fails_its_file_and_leaves_the_folder_one_table():
    put("in/a.csv", "shop,day\nAcme,14 Mar 2021\nBolt,15 Mar 2021,,\n")
    put("in/b.csv", 'shop,day\n"Two\nlines",14 Mar 2021\nBolt,15 Mar 2021,,extra\nCafe,16 Mar 2021\n')
    good, bad = clean(to="parquet").files
    assert (good.outcome, bad.outcome) == ("cleaned", "failed")
    assert "line 4 has more cells than the table's 2 columns, so 'extra' has no place" in bad.error
    assert pl.scan_parquet("out").collect()["shop"].to_list() == ["Acme", "Bolt"]


def test_a_long_row_does_not_widen_a_file_that_has_no_header():
    rows = "".join(f"{n},1{n} Mar 2021\n" for n in range(5))
    put("in/t_1.csv", f"{rows}5,15 Mar 2021,extra\n")
    put("in/t_2.csv", rows)
    assert "line 6 has more cells than the table's 2 columns" in clean(to="parquet").files[0].error
    assert pl.scan_parquet("out").collect().columns == ["column_1", "column_2", "column_2_raw"]


@pytest.mark.parametrize(("first", "in_doubt"), [("Acme,pending,unpaid", True), ("shop,date,rent", False)])
def test_the_summary_quotes_a_header_that_could_be_a_row(first, in_doubt):
    put("in/t.csv", f"{first}\nBolt,14 Mar 2021,1\nCafe,15 Mar 2021,2\n")
    line = f'line 1 is taken as the header, "{first.replace(",", ", ")}"'
    assert (line in clean().files[0].summary()) == in_doubt
    assert "taken as the header" not in clean(header=1).files[0].summary()


def test_words_over_every_column_of_numbers_and_dates_are_a_sure_header():
    put("in/t.csv", "order,refunded\n1,14 Mar 2021\n2,15 Mar 2021\n")
    assert "taken as the header" not in clean().files[0].summary()


def test_an_encrypted_parquet_footer_is_named():
    put("in/t.parquet", b"PARE" + bytes(40) + b"\x10\0\0\0PARE")
    assert clean().files[0].error.endswith("it is encrypted: decrypt the file first")


@pytest.mark.parametrize("headers", [("id,paid", '"id","paid"'), ('"id","paid"', "id,paid")])
def test_a_header_that_is_repeated_with_other_quotes_is_no_row(headers):
    Path("in").mkdir()
    Path("in/a.csv").write_text("{}\n1,25/03/2021\n2,26/03/2021\n{}\n3,27/03/2021\n".format(*headers))
    [file] = clean().files
    assert (file.report["rows"], file.unresolved) == (3, 0)
    assert Path(file.output).read_text().splitlines()[3] == headers[1]
