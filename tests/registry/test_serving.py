import json
import sys
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import requests

import datenorm
from datenorm.registry import fetch, tracking_uri
from tests.rules.tables import orders

CHAMPION = "models:/datenorm@champion"


def test_the_pyfunc_reads_a_column_and_names_its_requirements(client, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))  # loading puts the model's own code first
    fetch(CHAMPION)
    source = client.get_model_version("datenorm", "1").source
    model = mlflow.pyfunc.load_model(source)

    answers = model.predict(pd.DataFrame({"booked": ["03/04/2021", None, "25/04/2021"]}, index=[7, 8, 9]))
    assert answers["iso"].to_dict() == {7: "2021-04-03", 8: None, 9: "2021-04-25"}
    assert answers["reason"].tolist() == ["column", "blank", "cell"]
    assert model.predict(["1.2.03"], {"order": "MDY", "century_start": 1900})["iso"].tolist() == ["1903-01-02"]

    params = {"rules": str(datenorm.fit(orders())), "column": "ordered"}
    rows = orders().select(["ordered"]).to_pandas()
    batches = [model.predict(rows[first : first + 7], params) for first in range(0, len(rows), 7)]
    assert pd.concat(batches)["iso"].tolist() == datenorm.normalize(rows["ordered"]).to_arrow()["iso"].to_pylist()
    with pytest.raises(mlflow.MlflowException, match="need the column 'country'"):
        model.predict(["03/04/2021"], params | {"column": "shipped"})
    params |= {"column": "shipped", "beside": '{"country": ["GB", "US", "US"]}'}
    assert model.predict(["03/04/2021", "03/04/2021", None], params)["iso"].tolist() == [
        "2021-04-03",
        "2021-03-04",
        None,
    ]
    with pytest.raises(mlflow.MlflowException, match="one value for each row"):
        model.predict(["03/04/2021"], params)

    row = {"time_column": "t", "beside": '{"t": ["14:05", ""]}', "spans": True}
    assert model.predict(["14 Mar 2021", "15 Mar 2021"], row)["iso"].tolist() == ["2021-03-14T14:05:00", "2021-03-15"]

    assert model.metadata.signature.outputs.input_names() == ["iso", "status", "reason", "confidence"]
    [file] = Path("mlruns/artifacts").rglob("requirements.txt")
    pins = dict(line.split("==") for line in file.read_text().split())
    assert {"onnxruntime", "pyarrow", "babel", "mlflow"} <= pins.keys()
    assert not {"tensorflow", "tensorflow-cpu", "prefect", "datenorm"} & pins.keys()


def test_the_served_model_answers_in_valid_json(start_mlflow):
    def ask(texts, **params):
        body = {"dataframe_records": [{"text": text} for text in texts], "params": params}
        return requests.post(f"{address}/invocations", json=body, timeout=60)

    def predictions(response):
        return json.loads(response.text, parse_constant=pytest.fail)["predictions"]

    fetch(CHAMPION)
    address = start_mlflow(
        "models", "serve", "-m", CHAMPION, "--env-manager", "local", MLFLOW_TRACKING_URI=tracking_uri()
    )

    answers = predictions(ask(["14. März 2021", None, "03/04/2021", "soon"]))
    assert [(each["iso"], each["status"]) for each in answers] == [
        ("2021-03-14", "ok"),
        (None, "empty"),
        (None, "ambiguous"),
        (None, "not_a_date"),
    ]
    assert 0.5 < answers[0]["confidence"] <= 1
    assert predictions(ask([None])) == [{"iso": None, "status": "empty", "reason": "blank", "confidence": 0}]
    assert predictions(ask(["03/04/2021"], order="DMY"))[0]["iso"] == "2021-04-03"
    rules = str(datenorm.fit(["25/04/2021", "26/04/2021"]))
    assert [each["iso"] for each in predictions(ask(["03/04/2021", "04/25/2021"], rules=rules))] == ["2021-04-03", None]
    assert ask(["03/04/2021"], rules=rules, order="MDY").status_code == 400
    refusal = ask(["03/04/2021"], order="sideways")
    assert refusal.status_code == 400
    assert "use one of DMY, MDY, YMD" in refusal.json()["message"]
