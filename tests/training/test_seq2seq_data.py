import dataclasses
import os
import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pyarrow.parquet as pq
import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from datenorm.model.translator import INPUT_SYMBOLS, OUTPUT_SYMBOLS, PADDING, UNKNOWN, character_ids, simplify
from datenorm.training import seq2seq
from datenorm.training.seq2seq.data import FIRST_DAY, FORMATS, LAST_DAY
from datenorm.training.shards import read_shards

PARAMETERS = dataclasses.replace(seq2seq.TINY, examples=3_000, test_examples=1_000)
# An independent reading of the formats, as they are once simplified.
PATTERNS = ("%m/%d/%y", "%d %m %y", "%d.%m.%y", "%b %d %Y", "%B %d %Y", "%A %B %d %Y", "%d %b %Y", "%d %B %Y")


def readings(text):
    found = set()
    for pattern in PATTERNS:
        try:
            day = datetime.strptime(text, pattern).date()
        except ValueError:
            continue
        found.add(day.replace(year=day.year - 100) if day > LAST_DAY else day)
    return found


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    seq2seq.generate(PARAMETERS, {}, folder)
    return folder


def rows_of(dataset, split):
    return pq.read_table(dataset / f"{split}.parquet").to_pylist()


def test_the_vocabularies_have_37_and_11_symbols():
    assert (len(set(INPUT_SYMBOLS)), len(set(OUTPUT_SYMBOLS))) == (37, 11)


@given(st.dates(FIRST_DAY, LAST_DAY), st.sampled_from(list(FORMATS)))
def test_every_text_has_one_meaning_and_fits_the_input(day, layout):
    text = simplify(format_date(day, layout, locale="en_US"))
    assert readings(text) == {day}
    assert "".join(INPUT_SYMBOLS[index] for index in character_ids([text])[0]) == text


@pytest.mark.parametrize("day", [date(2018, 12, 31), date(2016, 1, 1), FIRST_DAY, LAST_DAY])
def test_dates_around_new_year_keep_their_own_year(day):
    assert all(readings(simplify(format_date(day, layout, locale="en_US"))) == {day} for layout in FORMATS)


def test_rows_carry_their_true_value(dataset):
    assert all(readings(row["text"]) == {date.fromisoformat(row["iso"])} for row in rows_of(dataset, "test"))


def test_the_test_texts_are_fresh_and_in_every_format(dataset):
    train, validation, test = (rows_of(dataset, split) for split in ("train", "validation", "test"))
    assert (len(train), len(validation), len(test)) == (2_700, 300, 1_000)
    assert not {row["text"] for row in test} & {row["text"] for row in train + validation}
    assert {row["family"] for row in test} == set(FORMATS)
    assert 350 < sum(row["family"] == "full" for row in test) < 490


def test_every_format_spans_every_decade(dataset):
    seen = {(row["family"], row["iso"][:3]) for row in rows_of(dataset, "train")}
    assert len(seen) == len(FORMATS) * 9


def test_a_seed_gives_the_same_rows_in_any_time_zone(dataset, tmp_path):
    code = f"from pathlib import Path; from datenorm.training.seq2seq import *; generate({PARAMETERS!r}, {{}}, Path())"
    subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"TZ": "Pacific/Kiritimati"}, check=True
    )
    assert rows_of(tmp_path, "train") == rows_of(dataset, "train")


def test_shards_hold_the_rows_as_integer_ids(dataset, tmp_path):
    seq2seq.encode(dataset, tmp_path)
    [shard], first = read_shards(tmp_path, "test"), rows_of(dataset, "test")[0]
    assert {name: (ids.shape, ids.dtype) for name, ids in shard.items()} == {
        "characters": ((1_000, 30), np.int32),
        "symbols": ((1_000, 10), np.int32),
    }
    assert "".join(INPUT_SYMBOLS[index] for index in shard["characters"][0]) == first["text"]
    assert "".join(OUTPUT_SYMBOLS[index] for index in shard["symbols"][0]) == first["iso"]


def test_other_characters_are_unknown_and_the_rest_is_padding():
    assert [INPUT_SYMBOLS[index] for index in character_ids(["Mä, 1"])[0][:5]] == ["m", UNKNOWN, " ", "1", PADDING]
