"""The model that 0.1.0 shipped, which is of format 1."""

from pathlib import Path

import pyarrow as pa
import pytest

from datenorm.model import load_model
from datenorm.reading import Reader
from tests.reading.helpers import answers

FOLDER = Path(__file__).with_name("written_by_0.1.0")


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("14 Mar 2021", "2021-03-14"),
        ("12/25/2020 4:07 PM", "2020-12-25T16:07:00"),
        ("Sun, 14 Mar 2021 16:07:09 GMT", "2021-03-14T16:07:09+00:00"),
        ("14 марта 2021 г.", "2021-03-14"),
        ("令和3年3月14日", "2021-03-14"),
        ("2021-W10-7", "2021-03-14"),
        ("Posted: March 2021", "2021-03"),
        ("03/04/2021", "ambiguous"),
        ("3-5 March 2021", "not_a_date"),
        ("2018-03/05", "not_a_date"),
        ("Q1 2021", "not_a_date"),
    ],
)
def test_it_reads_what_it_read(text, iso):
    assert answers([text], model=FOLDER, spans=True) == [iso]


def test_it_gives_its_attention():
    table = Reader(load_model(FOLDER)).attention(["00 Mar 0000"])
    assert set(table.filter(pa.compute.field("pointed"))["field"].to_pylist()) == {"year", "month", "day"}
