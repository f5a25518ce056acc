import dataclasses
import hashlib
import json
import shutil

import pytest

from datenorm import FileError, UsageError
from datenorm.training.datasets import MANIFEST, PACKAGE, encode_dataset, generate_dataset, read_manifest, source_hash
from datenorm.training.recipes import parameters_of
from datenorm.training.seq2seq import TINY


def generated(root, **changes):
    return generate_dataset("seq2seq", dataclasses.replace(TINY, **changes), {}, root)


def written_at(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


def test_manifests_hold_counts_hashes_and_the_vocabulary(tmp_path):
    dataset = generated(tmp_path)
    shards = encode_dataset(dataset, tmp_path / "shards")
    manifest = read_manifest(shards)
    assert manifest["dataset"] == read_manifest(dataset)["hash"]
    assert manifest["counts"] == read_manifest(dataset)["counts"] == {"train": 540, "validation": 60, "test": 100}
    assert len(manifest["vocabulary"]["characters"]) == 37
    assert manifest["files"]["test-000.npz"] == hashlib.sha256((shards / "test-000.npz").read_bytes()).hexdigest()


def test_the_same_data_is_reused_whatever_the_schedule(tmp_path):
    dataset = generated(tmp_path)
    shards = encode_dataset(dataset, tmp_path / "shards")
    before = written_at(dataset), written_at(shards)
    again = generated(tmp_path, epochs=9, learning_rate=0.5)
    assert (written_at(again), written_at(encode_dataset(again, tmp_path / "shards"))) == before


@pytest.mark.parametrize("change", [{"seed": 2}, {"examples": 601}])
def test_other_ingredients_make_another_dataset(tmp_path, change):
    assert generated(tmp_path, **change) != generated(tmp_path)


@pytest.mark.parametrize(
    ("file", "counts"),
    [("training/pointer/grammar.py", True), ("model/tokens.py", True), ("training/pointer/network.py", False)],
)
def test_the_source_of_the_generator_is_part_of_the_key(tmp_path, file, counts):
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__", "shipped"))
    before = source_hash("pointer", copy)
    (copy / file).write_text("changed = True\n")
    assert (source_hash("pointer", copy) != before) == counts


@pytest.mark.parametrize("name", ["train.parquet", MANIFEST])
@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"torn")])
def test_a_damaged_dataset_is_made_again(tmp_path, name, harm):
    dataset = generated(tmp_path)
    whole = (dataset / name).read_bytes()
    harm(dataset / name)
    assert (generated(tmp_path) / name).read_bytes() == whole


def test_a_later_format_is_refused(tmp_path):
    (generated(tmp_path) / MANIFEST).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(FileError, match="upgrade datenorm"):
        generated(tmp_path)


def test_the_textbook_schedule_is_reachable():
    textbook = {"examples": 10_000.0, "epochs": 10, "batch_size": 128, "learning_rate": 0.005, "decay": 0.01}
    parameters = parameters_of("seq2seq", "full", {**textbook, "clip_norm": 0})
    assert dataclasses.asdict(parameters).items() >= {**textbook, "clip_norm": 0, "validation_share": 0.1}.items()
    assert type(parameters.examples) is int


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"depth": 3}, "no parameter 'depth': use seed, "),
        ({"epochs": 0}, "epochs is 0"),
        ({"epochs": 1.5}, "whole number"),
        ({"seed": -1}, "seed is -1"),
        ({"learning_rate": float("nan")}, "learning_rate is nan"),
        ({"validation_share": 1}, "from 0.001 to 0.5"),
    ],
)
def test_a_wrong_parameter_is_named(changes, message):
    with pytest.raises(UsageError, match=message):
        parameters_of("seq2seq", "full", changes)
