import json
import shutil

import numpy as np
import pyarrow as pa
import pytest

from datenorm import ModelError
from datenorm.model import SHIPPED, load_model
from datenorm.model.fields import USUAL_FIELDS
from datenorm.reading import Options, Reader, apply, decide, profile


def test_it_is_small_and_its_card_names_recipe_and_seed():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 4_000_000
    assert (load_model().card["recipe"], load_model().card["seed"]) == ("pointer", 1)


def test_a_later_format_is_refused(tmp_path):
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 3, "recipe": "pointer"}))
    with pytest.raises(ModelError, match="upgrade datenorm"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("4 Mar 21", ["0", "Mar", "0", "0"]),
        ("sexta-feira, 4 p. m.", ["sexta-feira", ",", "0", "p. m", "."]),
        ("令和元年5月", ["令和", "元", "年", "0", "月"]),
        ("๔ มี.ค. America/Port_of_Spain", ["0", "มี.ค", ".", "America/Port_of_Spain"]),
    ],
)
def test_tokens(text, tokens):
    assert [token.text for token in load_model().tokenize(text)[1:]] == tokens


def test_attention_points_at_the_fields_and_sums_to_one():
    reader = Reader(load_model())
    chunk = reader.read(pa.array(["14 Mar 2021"]))
    [outcome] = apply(chunk, decide(profile(chunk), Options())).outcomes
    table = reader.attention([outcome.shape]).to_pylist()
    assert {row["reading_id"] for row in table} == {outcome.reading_id}
    assert len(table) == 2 * len(USUAL_FIELDS)
    assert np.allclose([sum(row["weights"]) for row in table], 1, atol=1e-4)
    pointed = {(row["field"], row["edge"]): int(np.argmax(row["weights"])) for row in table if row["pointed"]}
    assert list(pointed.values()) == [4, 7, 3, 3, 1, 2]


def test_prose_and_ids_cost_no_call_of_the_network(monkeypatch):
    model, asked = load_model(), []
    monkeypatch.setattr(model, "answer", lambda model_inputs: asked.extend(model_inputs) or ())
    Reader(model).read(
        pa.array([f"order {n} shipped to warehouse {'x' * n}" for n in range(50)] + ["9f8e7dcb-4bad-11ee"])
    )
    assert asked == []
