import datetime as dt
import random
import uuid

import pytest

import datenorm
from datenorm import lake
from datenorm.model import Model, load_model
from tests.lake.files import DAY_FIRST, ISO, NAMED, OPEN, clean, dated, got, put

R = random.Random(1)
N = range(200)
DAYS = [dt.date(2019, 1, 1) + dt.timedelta(R.randrange(1200)) for _ in N]
WORDS = [
    "the",
    "parcel",
    "came",
    "late",
    "may",
    "we",
    "march",
    "on",
    "order",
    "12",
    "was",
    "sent",
    "to",
    "a",
    "depot",
    "7",
    "times",
    "since",
    "2019",
]
NOT_DATES = {
    "id": [20210101 + n for n in range(28)],
    "invoice": [20210301 + n for n in range(28)],
    "customer": [R.randrange(10**7, 10**8) for _ in N],
    "account": [R.randrange(10**5, 10**6) for _ in N],
    "postcode": [R.randrange(30000, 46000) for _ in N],
    "zip4": [f"{R.randrange(10000, 99999)}-{R.randrange(1000, 9999)}" for _ in N],
    "codigo_postal": [f"{R.randrange(1000, 4999)}-{R.randrange(1, 365):03}" for _ in N],
    "release": [f"{R.randrange(1, 12)}.{R.randrange(1, 12)}.{R.randrange(10, 28)}" for _ in N],
    "firmware": [f"{R.randrange(2018, 2024)}.{R.randrange(1, 4)}" for _ in N],
    "score": [f"{R.randrange(1, 12)}-{R.randrange(1, 28)}" for _ in N],
    "ratio": [f"{R.randrange(1, 12)}/{R.randrange(10, 28)}" for _ in N],
    "age": ["18-24", "25-34", "10-14", "05-09"] * 9,
    "cost": [f"{R.randrange(1950, 2030)}.{R.randrange(1, 13):02}" for _ in N],
    "price": [f"{R.randrange(1, 13)}.{R.randrange(100):02}" for _ in N],
    "duration": [f"{R.randrange(1, 12):02}:{R.randrange(1, 28):02}:{R.randrange(60):02}" for _ in N],
    "response_time": [R.randrange(40000, 46000) for _ in N],
    "runtime_ns": [R.randrange(1_400_000_000, 1_700_000_000) for _ in N],
    "sales_per_day": [R.randrange(35000, 46000) for _ in N],
    "births": [R.randrange(11000, 15000) for _ in N],
    "mobile": [R.randrange(1_300_000_000, 1_700_000_000) for _ in N],
    "tel": [f"0{R.randrange(1, 9)}.{R.randrange(10, 13)}.{R.randrange(10, 28)}.{R.randrange(10, 99)}.11" for _ in N],
    "address": [f"10.{R.randrange(1, 12)}.{R.randrange(1, 28)}.{R.randrange(1, 99)}" for _ in N],
    "year": [R.randrange(1950, 2024) for _ in N],
    "date_year": [R.randrange(1950, 2024) for _ in N],
    "season": [f"{year}-{year % 100 + 1:02}" for year in range(2001, 2020)],
    "sort_code": [f"{R.randrange(10, 28)}-{R.randrange(1, 13):02}-{R.randrange(10, 99)}" for _ in N],
    "ticket": [f"{R.randrange(2019, 2023)}-{R.randrange(1, 365):03}" for _ in N],
    "note": [f"Shipped on {day:%d %B %Y} by the usual courier" for day in DAYS],
    "first_name": ["April", "May", "June", "August"] * 9,
}
DATES = {
    "x": [f"{day:%Y%m%d}" for day in DAYS],
    "date_key": [20210101 + n for n in range(28)],
    "created_at": [1_600_000_000 + 9999 * n for n in N],
    "time_ms": [1_600_000_000_000 + 9_999_999 * n for n in N],
    "Order Date": [44000 + n for n in N],
    "id": [f"{day:%d %b %Y}" for day in DAYS],
    "open": OPEN,
    "mostly": [*NAMED, "soon"],
    "sparse": ["n/a"] * 500 + NAMED,
}


def found(name, cells, **options):
    put("in/t.csv", n=["r"] * len(cells), **{name: cells})
    [file] = lake.survey("in", model=load_model(), **options).files
    return [column["name"] for column in file.report["columns"]], file.report["near_misses"]


@pytest.mark.parametrize("name", NOT_DATES)
def test_a_look_alike_is_not_a_date_column(name):
    assert found(name, NOT_DATES[name])[0] == []


@pytest.mark.parametrize("name", DATES)
def test_a_date_column_is_found(name):
    assert found(name, DATES[name])[0] == [name]


def test_a_near_miss_is_named_with_a_flag_that_keeps_the_other_columns():
    put("in/t.csv", d=NAMED * 2, **{"due by": [*NAMED, "soon", "later"]})
    [miss] = clean().files[0].report["near_misses"]
    assert (miss["name"], miss["example"], miss["flag"]) == ("due by", NAMED[0], "--column d --column 'due by'")


def test_ids_that_count_past_the_end_of_a_month_are_not_even_a_near_miss():
    assert found("order", [f"{number:06}" for number in range(310, 340)]) == ([], [])


def test_real_dates_under_the_name_of_an_id_are_a_near_miss():
    columns, misses = found("ref", DATES["x"])
    assert (columns, [miss["name"] for miss in misses]) == ([], ["ref"])


def test_naming_columns_cleans_those_alone():
    put("in/t.csv", d=NAMED, ref=["20210314", "20210315"])
    clean(columns=["ref"])
    assert got("out/t.csv") == {"d": NAMED, "ref": ISO, "ref_raw": ["20210314", "20210315"]}


def test_a_column_that_no_input_has_is_a_usage_error():
    dated("in/t.csv", NAMED)
    with pytest.raises(datenorm.UsageError, match="no input has a column 'x': use one of 'n', 'd'"):
        clean(columns=["x"])


def test_two_date_columns_are_decided_each_on_its_own():
    put("in/t.csv", a=["25/02/2021", "03/02/2021"], b=["02/25/2021", "03/02/2021"])
    clean()
    assert (got("out/t.csv")["a"][1], got("out/t.csv")["b"][1]) == ("2021-02-03", "2021-03-02")


def test_a_column_borrows_plentiful_proof_from_its_neighbour():
    put("in/t.csv", a=DAY_FIRST * 2, b=OPEN * 4)
    clean()
    assert got("out/t.csv")["b"][0] == "2019-11-04"


def test_the_only_proof_and_the_first_date_count_in_the_last_of_a_million_rows():
    put("in/t.csv", "a,b,c\n" + "03/02/2021,,n/a\n" * 999_999 + "25/02/2021,14 Mar 2021,14 Mar 2021\n")
    counts = [column["counts"]["ok"] for column in clean().files[0].report["columns"]]
    assert counts == [1_000_000, 1, 1]
    with open("out/t.csv") as file:  # noqa: PTH123
        assert [next(file), next(file)] == ["a,b,c,a_raw,b_raw,c_raw\n", "2021-02-03,,,,,n/a\n"]


def test_dates_that_start_after_a_long_run_of_text_are_found():
    put("in/t.csv", "n,d\n" + "r,not yet known to us\n" * 100_000 + "r,14 Mar 2021\n" * 150_000)
    [column] = clean().files[0].report["columns"]
    assert (column["counts"]["ok"], column["unresolved"]) == (150_000, 100_000)


def test_free_text_and_random_ids_are_only_sampled(monkeypatch):
    rows, tokenized, real = 100_000, [], Model.tokenize
    monkeypatch.setattr(Model, "tokenize", lambda model, text: tokenized.append(text) or real(model, text))
    prose = [" ".join(R.choices(WORDS, k=6)) for _ in range(rows)]
    ids = [uuid.UUID(int=R.getrandbits(128)) for _ in range(rows)]
    put("in/t.csv", note=prose, key=ids, rare=[text if row % 4 == 0 else "n/a" for row, text in enumerate(prose)])
    assert clean().files[0].report["verdict"] == "no_dates"
    assert 0 < len(tokenized) < 1000
