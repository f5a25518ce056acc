"""The texts that the first pass keeps are those that a second decoding would give."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datenorm.tables.parquet.decoding import GroupDecoder
from tests.lake.files import clean, got

GROUP = 500


def written(cells):
    pq.write_table(pa.table({"paid": cells}), "t.parquet", row_group_size=GROUP, use_dictionary=False)
    return "t.parquet"


@pytest.mark.parametrize("odd", [[None, "n/a", " "], ["pending", "20210314", None], ["31/02/2021", "pending", "n/a"]])
@pytest.mark.parametrize("share", [0.01, 0.2, 0.4])
def test_raw_holds_each_text_that_is_not_read_and_each_number(odd, share):
    rng = random.Random(0)
    cells = [rng.choice(odd) if rng.random() < share else f"{rng.randint(1, 28)}/03/2021" for _ in range(6 * GROUP)]
    clean(written(cells), max_unresolved=1)
    assert got("out/t.parquet")["paid_raw"] == [cell if cell in odd and cell != " " else None for cell in cells]


def test_a_few_odd_cells_cost_no_second_decoding(monkeypatch):
    decoded, decode = [], GroupDecoder.decode
    monkeypatch.setattr(GroupDecoder, "decode", lambda *call: decoded.append(call[0]._number) or decode(*call))
    clean(written([*(f"{day}/03/2021" for day in range(13, 21)), "pending", None] * 300), max_unresolved=1)
    assert decoded.count(5) == 1
