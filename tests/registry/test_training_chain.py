"""Tiny runs of the whole chain, through a real Prefect server and MLflow."""

import contextlib
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import datenorm
from datenorm import ModelError, UsageError
from datenorm.lake import load_config
from datenorm.model import SHIPPED
from datenorm.model.folder import read_card
from datenorm.model.translator import character_ids, load_translator
from datenorm.pipeline.training import generate, train
from datenorm.registry import fetch
from datenorm.registry.connection import connect, new_run
from datenorm.registry.promotion import evaluate_version, promote_version, register_model
from datenorm.registry.versions import log_folder
from datenorm.training.datasets import GENERATED, PACKAGE, read_manifest
from datenorm.training.evaluate import evaluate

FILES = {
    "datenorm.toml": 'corrections = "corrections.csv"\nlabelled = "labelled.csv"\n',
    "more.toml": 'corrections = "corrections.csv"\n[[rule]]\ncorrections = {pending = ""}\n',
    "corrections.csv": "text,iso\n14 zork 03 gnip 2021,2021-03-14\n",
    "labelled.csv": "text,iso\n1 May 2020,2020-05-01\n2020-05-02,2020-05-02\n",
    "in.csv": "id,booked\n1,2021-03-14\n2,15 March 2021\n",
}
ARTIFACTS = {
    "network": {"summary.txt", "diagram.png"},
    "plots": {"loss.png", "accuracy.png", "attention.png", "by_family.png", "by_language.png"},
    "tables": {"by_family.json", "by_language.json", "worst_misses.json"},
    "lineage": {"dataset.json", "shards.json"},
}


@pytest.fixture(scope="module", autouse=True)
def client(prefect_server, empty_database, tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("project")):
        Path("mlruns").mkdir()
        shutil.copy(empty_database, "mlruns")
        for name, text in FILES.items():
            Path(name).write_text(text)
        with connect() as client:
            yield client


@pytest.fixture(scope="module")
def pointer(client):
    return train("pointer", "tiny")


@pytest.fixture(scope="module")
def seq2seq(client):
    return train("seq2seq", "tiny", {"seed": 7, "decay": 0.01, "clip_norm": 0})


def isos(texts, model):
    return datenorm.normalize(texts, model=model).to_arrow()["iso"].to_pylist()


def test_the_registered_version_cleans_a_file(pointer):
    [result] = datenorm.clean("in.csv", "out", model=pointer["uri"]).files
    assert Path(result.output).read_text() == "id,booked,booked_raw\n1,2021-03-14,\n2,2021-03-15,\n"
    assert result.report["model"]["version"] == pointer["version"] == "2"


def test_the_run_is_named_for_its_verdict_and_logs_its_epochs(pointer):
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter, LogFilter

    with get_client(sync_client=True) as prefect:
        named = FlowRunFilter(name={"any_": ["datenorm version 2: not promoted"]})
        [run] = prefect.read_flow_runs(flow_run_filter=named)
        lines = [each.message for each in prefect.read_logs(LogFilter(flow_run_id={"any_": [run.id]}))]
    assert [line for line in lines if line.startswith("epoch 1: loss")]


def test_a_corrected_layout_is_learned_for_other_values(pointer):
    texts = ["27 zork 11 gnip 1998", "30 zork 06 gnip 2015"]
    assert isos(texts, None) == [None, None]
    assert isos(texts, pointer["uri"]) == ["1998-11-27", "2015-06-30"]


def test_corrections_are_part_of_the_datasets_key_but_words_for_nothing_are_not(pointer):
    [dataset] = GENERATED.glob("pointer-*")
    assert read_manifest(dataset)["corrections"]["count"] == 1
    assert generate("pointer", "tiny", config="more.toml") == dataset


def test_a_weak_model_is_refused_and_the_version_says_why(pointer, client):
    version = client.get_model_version("datenorm", pointer["version"])
    assert not pointer["promoted"]
    assert (version.tags["verdict"], version.aliases) == ("refused", ["challenger"])
    assert fetch("models:/datenorm@champion")[1]["version"] == "1"
    assert "**Refused:** it " in version.description
    for row in (
        "Version 1 on labelled texts: 2 right",
        "Version 2 on corrected texts: 1 right",
        "Version 1 on corrected texts: 0 right",
    ):
        assert row in version.description


def test_a_better_model_is_promoted_unless_the_champion_changed_meanwhile(pointer, client):
    with new_run(client, "datenorm", "strong") as run_id:
        log_folder(client, run_id, SHIPPED)
    name, version = register_model(run_id)
    client.set_registered_model_alias(name, "champion", pointer["version"])
    [dataset] = GENERATED.glob("pointer-*")
    Path("plain.toml").touch()
    try:
        contest = evaluate_version(name, version, dataset, load_config("plain.toml"))
        assert promote_version(contest).promoted
        assert client.get_model_version(name, version).aliases == ["champion"]
        client.set_registered_model_alias(name, "champion", "1")
        assert promote_version(contest) == (False, "the champion changed while the two were scored")
    finally:
        client.set_registered_model_alias(name, "champion", "1")
        client.set_registered_model_alias(name, "challenger", pointer["version"])


@pytest.mark.parametrize(("recipe", "output"), [("pointer", "year"), ("seq2seq", "position_9")])
def test_the_run_records_what_was_done(recipe, output, request, client):
    result = request.getfixturevalue(recipe)
    run = client.get_run(result["run_id"])
    assert run.info.status == "FINISHED"
    assert run.data.metrics["test_exact_match"] == result["metrics"]["test_exact_match"]
    for curve in ("loss", "val_loss", f"{output}_accuracy", f"val_{output}_accuracy"):
        steps = [each.step for each in client.get_metric_history(run.info.run_id, curve)]
        assert sorted(steps) == list(range(1, int(run.data.params["epochs"]) + 1))
    assert ({"accuracy/range", "accuracy/relative"} <= run.data.metrics.keys()) == (recipe == "pointer")
    assert len(run.inputs.dataset_inputs) == 3
    for folder, names in ARTIFACTS.items():
        assert {Path(each.path).name for each in client.list_artifacts(run.info.run_id, folder)} == names


@pytest.mark.parametrize(("recipe", "seed"), [("pointer", 1), ("seq2seq", 7)])
def test_the_model_folder_has_its_card_and_no_path_of_this_machine(recipe, seed, request):
    folder, _ = fetch(request.getfixturevalue(recipe)["uri"])
    assert (read_card(folder)["recipe"], read_card(folder)["seed"]) == (recipe, seed)
    assert {"README.md", "model.onnx", "model.weights.h5"} <= {path.name for path in folder.iterdir()}
    content = b"".join(path.read_bytes() for path in folder.iterdir())
    assert not [place for place in (sys.prefix, PACKAGE, Path.cwd()) if f"{place}/".encode() in content]


class TestTheTranslator:
    def test_answers_from_the_registry_with_its_attention(self, seq2seq):
        folder, source = fetch(seq2seq["uri"])
        assert (source["name"], read_card(folder)["weights"]) == ("datenorm-seq2seq", 52_960)
        date, blank, long = load_translator(folder).translate(["3 May 1979", None, "3 May 1979 " * 3])
        assert (len(date.output), date.attention.shape) == (10, (10, 30))
        np.testing.assert_allclose(date.attention.sum(axis=1), 1, rtol=1e-5)
        assert (blank.iso, blank.status, long.iso, long.reason) == (None, "empty", None, "too_long")
        assert evaluate("labelled.csv", folder)["rows"] == 2

    def test_has_keras_weights_that_give_the_same_answers(self, seq2seq):
        from datenorm.training.export import check_onnx
        from datenorm.training.seq2seq.network import build

        folder, network, inputs = fetch(seq2seq["uri"])[0], build(), {"characters": character_ids(["3 May 1979"])}
        with pytest.raises(ModelError, match="differ from Keras"):
            check_onnx(folder, inputs, network(inputs))
        network.load_weights(folder / "model.weights.h5")
        check_onnx(folder, inputs, network(inputs))

    def test_that_misses_the_must_read_texts_is_no_champion(self, seq2seq):
        assert "must-read" in seq2seq["verdict"]
        with pytest.raises(ModelError, match="use @challenger"):
            fetch("models:/datenorm-seq2seq@champion")

    def test_is_declined_for_cleaning(self, seq2seq):
        with pytest.raises(ModelError, match="can invent a date"):
            datenorm.clean("in.csv", "out", model=seq2seq["uri"])


def test_a_wrong_labelled_file_shows_before_any_training(client):
    Path("wrong.csv").write_text("text,iso\n1 May 2020,May\n")
    Path("wrong.toml").write_text('labelled = "wrong.csv"\n')
    with pytest.raises(UsageError, match="row 0 is 'May'"):
        train("pointer", "tiny", {"seed": 99}, "wrong.toml")
    seeds = [read_manifest(dataset)["parameters"]["seed"] for dataset in GENERATED.glob("pointer-*")]
    assert 99 not in seeds
