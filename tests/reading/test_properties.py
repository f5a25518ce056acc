import datetime as dt
import json
import os
import subprocess
import sys
from zoneinfo import ZoneInfo

import pyarrow as pa
from babel import Locale, localedata
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from datenorm.model import load_model
from datenorm.reading import Evidence, Options, Reader, Reason, apply, decide, profile
from tests.reading.helpers import answers, rows

LAYOUTS = [
    *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%a %d/%m/%Y", "%Y%m%d"),
    *("%A, %d %B %Y", "%d%b%Y", "%Y年%m月%d日", "%G-W%V-%u", "%Y-%j", "%d/%m/%y", "%y-%m-%d", "%d-%b-%y"),
]
CLOCKS = ["", " %H:%M:%S", " %I:%M:%S %p", "T%H:%M:%S"]
moments = st.datetimes(dt.datetime(1960, 1, 1), dt.datetime(2025, 12, 31)).map(lambda m: m.replace(microsecond=0))
texts = st.builds(
    lambda m, layout, clock: m.strftime(layout + clock), moments, st.sampled_from(LAYOUTS), st.sampled_from(CLOCKS[:3])
)
columns = st.lists(
    texts | st.sampled_from(["", "n/a", "44269", "1615738020", "Jan-24", "٢٠٢١/٠٣/١٤", "tbc"]), min_size=1, max_size=30
)
READER = Reader(load_model())


@settings(max_examples=300)
@given(st.lists(moments, min_size=1, max_size=8), st.sampled_from(LAYOUTS), st.sampled_from(CLOCKS))
def test_a_date_comes_back_as_itself_or_as_ambiguous(column, layout, clock):
    clock = clock if layout == LAYOUTS[0] or (clock[:1] == " " and "%G" not in layout and "%j" not in layout) else ""
    for moment, answer in zip(column, answers([moment.strftime(layout + clock) for moment in column]), strict=True):
        assert answer in ((moment if clock else moment.date()).isoformat(), "ambiguous")


def test_every_cldr_language_is_read_and_none_wrongly():
    languages = sorted({name for name in localedata.locale_identifiers() if "_" not in name} - {"root"})
    dates = [dt.date(2021, month, 13 + month) for month in range(1, 13)]
    right = total = 0
    for language in languages:
        column = [format_date(date, width, Locale(language)) for width in ("full", "medium") for date in dates]
        for date, answer in zip(dates * 2, answers(column), strict=True):
            assert answer == date.isoformat() or not answer[0].isdigit(), (language, date)
            right, total = right + (answer == date.isoformat()), total + 1
    assert right / total > 0.98


@given(columns, st.randoms(use_true_random=False))
def test_shuffling_changes_nothing(column, random):
    shuffled = random.sample(column, len(column))
    assert dict(zip(column, rows(column), strict=True)) == dict(zip(shuffled, rows(shuffled), strict=True))


@given(columns, st.integers(1, 7))
def test_chunking_changes_nothing(column, size):
    chunks = [READER.read(pa.array(column[first : first + size])) for first in range(0, len(column), size)]
    plan = decide(sum(map(profile, chunks), Evidence()), Options())
    cells = [apply(chunk, plan).for_type(plan.column_type, None, Reason.TEXT_ONLY) for chunk in chunks]
    assert [
        row
        for c in cells
        for row in c.table().add_column(0, "iso", c.iso()).append_column("last", c.last()).to_pylist()
    ] == rows(column)


@given(columns)
def test_a_dictionary_column_reads_as_a_plain_one(column):
    plain = pa.array([*column, None] * 5)
    assert rows(plain.dictionary_encode()) == rows(plain)


@given(columns, st.sampled_from([None, "Europe/Berlin"]))
def test_output_read_again_is_unchanged(column, timezone):
    output = [row["iso"] for row in rows(column, timezone=timezone)]
    assert [row["iso"] for row in rows(output, timezone=timezone)] == output


@settings(max_examples=300)
@given(st.lists(st.text() | st.text("0123456789 -/.:+TZ年月日٣๓()'") | texts.map(lambda text: text[::-1]), max_size=6))
def test_arbitrary_text_never_raises(column):
    assert len(rows(column)) == len(column)


@given(
    st.lists(moments, min_size=1, max_size=20),
    st.sampled_from(["Europe/Dublin", "Australia/Lord_Howe", "America/Sao_Paulo"]),
)
def test_offsets_agree_with_zoneinfo(column, name):
    for moment, answer in zip(column, answers([str(moment) for moment in column], timezone=name), strict=True):
        first, second = (moment.replace(tzinfo=ZoneInfo(name), fold=fold).isoformat() for fold in (0, 1))
        assert answer == first if first == second else answer in ("ambiguous", "invalid")


def test_the_host_s_locale_and_time_zone_change_nothing():
    column = ["1615738020", "03/04/2021", "14 MAI 2021 16:07", "3 NİSAN 2021"]
    code = "import datenorm, json, sys; print(ascii(datenorm.normalize(json.load(sys.stdin)).to_arrow().to_pylist()))"
    host = os.environ | {"TZ": "Pacific/Kiritimati", "LC_ALL": "tr_TR.ISO-8859-9", "LANG": "tr_TR"}
    done = subprocess.run(
        [sys.executable, "-c", code], input=json.dumps(column), env=host, capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == ascii(rows(column))


def test_a_reason_fits_the_six_bits_that_an_outcome_gives_it():
    assert len(Reason) <= 64
