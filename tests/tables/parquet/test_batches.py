import io
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datenorm
from datenorm import FileError
from datenorm.tables.parquet import table as parquet_table

GROUP, GROUPS = 2_000, 20


@pytest.fixture(autouse=True)
def _batches_of_half_a_group(monkeypatch, tmp_path):
    monkeypatch.setattr(parquet_table, "BATCH_ROWS", GROUP // 2)
    monkeypatch.chdir(tmp_path)


def stored(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **{"row_group_size": GROUP, **options})
    return out.getvalue()


def codes(dated=(), seed=0):
    """Every row group has the same bounds, and uncompressed the same size, with dates or without."""
    rng = random.Random(seed)
    cells = [
        f"{date(2001, 1, 1) + timedelta(rng.randrange(7_000)):%d %b %Y}"
        if row in dated
        else "".join(rng.choices("BCDFGHKLMNP", k=11))
        for row in range(GROUP * GROUPS)
    ]
    cells[::GROUP], cells[1::GROUP] = ["!" * 11] * GROUPS, ["~" * 11] * GROUPS
    return cells


def found(content, tmp_path):
    (tmp_path / "t.parquet").write_bytes(content)
    [file] = datenorm.clean("t.parquet", "out").files
    return {column.name for column in file.stored_report.columns}


@pytest.mark.parametrize("first", [1_500, 9_000, 17_000])
def test_dates_that_begin_late_are_found_though_the_footer_shows_no_change(first, tmp_path):
    columns = {f"c{number}": codes(range(first, GROUP * GROUPS), number) for number in range(3)}
    assert found(stored(columns, compression="none", use_dictionary=False), tmp_path) == set(columns)


@pytest.mark.parametrize("dictionary", [False, True])
@pytest.mark.parametrize(
    "dated", [range(4_000, 8_000), {row for row in range(GROUP, GROUP * 7) if row % GROUP > 1_500}]
)
def test_a_stretch_of_dates_is_in_the_sample(table_of, dated, dictionary):
    table = table_of(stored({"c": codes(dated)}, compression="zstd", use_dictionary=dictionary), "t.parquet")
    cells = [cell for batch in table.batches() for cell in batch.sample("c", 24)[0].to_pylist()]
    share = sum(cell[0].isdigit() for cell in cells) / len(cells)
    assert share == pytest.approx(len(dated) / (GROUP * GROUPS), rel=0.2)


@pytest.mark.parametrize("blank", [None, ""])
def test_alike_row_groups_share_a_sample_and_keep_their_own_counts(table_of, blank):
    rng = random.Random(1)
    cells = [blank if row % 10 == 5 or rng.random() < 0.001 else cell for row, cell in enumerate(codes())]
    groups = {cell: row // GROUP for row, cell in enumerate(cells)}
    columns = {"c": cells, "in": [[cell] for cell in cells]}
    table = table_of(stored(columns, use_dictionary=False), "t.parquet")
    for path in table.readable:
        samples = [batch.sample(path, 24) for batch in table.batches()]
        drawn = [cell for each, _ in samples for cell in each.to_pylist() if cell.isalpha()]
        assert sum(count for _, count in samples) == sum(map(bool, cells))
        assert len(set(drawn)) == len(drawn) > 900
        looked_at = {groups[cell] for cell in drawn}
        assert {0, GROUPS - 1} <= looked_at
        assert len(looked_at) == GROUPS if blank == "" else len(looked_at) < 6


def test_columns_are_decoded_in_any_order_on_any_thread_and_after_their_pass(table_of):
    columns = {f"c{number}": codes(seed=number) for number in range(4)}
    batches = list(table_of(stored(columns, row_group_size=GROUP * 4), "t.parquet").batches())
    asked = [(number, path) for number in range(len(batches)) for path in columns]
    random.Random(0).shuffle(asked)
    with ThreadPoolExecutor(8) as pool:
        cells = dict(zip(asked, pool.map(lambda each: batches[each[0]].column(each[1]), asked), strict=True))
    for path, wanted in columns.items():
        assert pa.chunked_array([cells[number, path] for number in range(len(batches))]).to_pylist() == wanted


def test_every_batch_that_needs_a_damaged_page_is_refused(table_of):
    content = bytearray(stored({"c": codes()}, write_page_checksum=True, row_group_size=GROUP * 2))
    content[200:210] = bytes(10)
    for batch in list(table_of(bytes(content), "t.parquet").batches())[3::-1]:
        with pytest.raises(FileError, match=r"t\.parquet: not a whole Parquet file"):
            batch.column("c")
