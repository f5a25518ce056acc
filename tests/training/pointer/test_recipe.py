import dataclasses
import datetime as dt
import itertools

import numpy as np
import pyarrow.parquet as pq
import pytest

from datenorm.model import SHIPPED, load_model
from datenorm.training import pointer
from datenorm.training.pointer.generate import examples
from datenorm.training.pointer.lessons import template_of
from datenorm.training.shards import read_shards

SMALL = dataclasses.replace(pointer.TINY, examples=8_000, test_examples=600)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    pointer.generate(SMALL, {}, folder)
    return folder


@pytest.fixture(scope="module")
def shards(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    pointer.encode(dataset, folder)
    return folder


def test_a_seed_gives_the_same_rows():
    first, again, other = (list(itertools.islice(examples(seed), 300)) for seed in (1, 1, 2))
    assert first == again != other


def test_spans_hold_the_true_fields(dataset):
    rows = [row for row in pq.read_table(dataset / "train.parquet").to_pylist() if row["family"] == "numeric"]
    assert len(rows) > 500
    for row in rows:
        date = dt.date.fromisoformat(row["iso"][:10])
        written = {span["field"]: row["text"][span["start"] : span["end"]] for span in row["spans"]}
        assert (int(written["day"]), int(written["month"]), int(written["year"]) % 100) == (
            date.day,
            date.month,
            date.year % 100,
        )


def test_each_test_row_has_a_layout_or_a_language_that_training_lacks(dataset):
    train, test = (pq.read_table(dataset / f"{split}.parquet") for split in ("train", "test"))
    new = {name: ~np.isin(test[name].to_pylist(), train[name].to_pylist()) for name in ("layout", "language")}
    assert new["layout"].any()
    assert new["language"].any()
    assert (new["layout"] | new["language"]).all()


def test_shards_hold_integers_only(shards):
    [shard] = read_shards(shards, "train")
    assert {array.dtype.kind for array in shard.values()} == {"i"}


def test_the_shipped_model_reads_held_out_rows(dataset):
    test = pq.read_table(dataset / "test.parquet")
    pairs = list(zip(pointer.predict(SHIPPED, test)["iso"].to_pylist(), test["iso"].to_pylist(), strict=True))
    assert sum(got == wanted for got, wanted in pairs) / len(pairs) > 0.95
    assert sum(got not in (None, wanted) for got, wanted in pairs) / len(pairs) < 0.01


@pytest.mark.parametrize(
    ("text", "iso", "template"),
    [
        ("14~03~21", "2021-03-14", "{dd}~{MM}~{yy}"),
        ("Sun 14 of Mar (2021) 4h07 pm", "2021-03-14T16:07:00", "{EEE} {dd} of {MMM} ({y}) {h}h{mm} {a}"),
        ("03~03~2021", "2021-03-03", None),  # either field could be the day
        ("last Easter", "2021-04-04", None),
        ("pending", "", None),
    ],
)
def test_a_correction_gives_its_layout(text, iso, template):
    assert template_of(text, iso, load_model().lexicon) == template
