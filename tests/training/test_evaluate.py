import subprocess
import sys
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datenorm import UsageError
from datenorm.model import SHIPPED
from datenorm.reading import Options
from datenorm.training.evaluate import evaluate


@pytest.fixture
def labelled(tmp_path):
    def write(*lines):
        path = tmp_path / "labelled.csv"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    ("text", "label", "verdict"),
    [
        ("14 Mar 2021", "2021-03-14", "right"),
        ("14 Mar 2021", "2021-03-15", "wrong"),
        ("14 Mar 2021", "", "wrong"),
        ("14 Mar 2021", "2021-03", "wrong"),
        ("14 Mar 2021", "2021-03-14 00:00:00", "right"),
        ("14 Mar 2021", "2021-03-14T16:07:00", "wrong"),
        ("Mar 2021", "2021-03", "right"),
        ("Mar 2021", "2021-03-01", "wrong"),
        ("14 Mar 2021 16:07", "2021-03-14", "right"),
        ("14 Mar 2021 16:07", "2021-03-14 16:07", "right"),
        ("14 Mar 2021 16:07", "2021-03-14T04:07:00", "wrong"),
        ("14 Mar 2021 16:07", "2021-03-14T16:07:00Z", "wrong"),
        ("2021-03-14T16:07:00+01:00", "2021-03-14T15:07:00Z", "right"),
        ("2021-03-14T16:07:00+01:00", "2021-03-14T16:07:00", "right"),
        ("03/04/2021", "2021-04-03", "refused"),
        ("unknown caller", "", "right"),
    ],
)
def test_a_cell_is_right_wrong_or_refused(labelled, text, label, verdict):
    assert evaluate(labelled("text,iso", f"{text},{label}"), SHIPPED)[verdict] == 1


def test_wrong_dates_lead_the_misses(labelled):
    file = labelled("text,iso", "soon,2021-01-01", "1 May 2020,2020-05-02", "2 May 2020,2020-05-02", "n/a,")
    score = evaluate(file, SHIPPED)
    assert (score["rows"], score["accuracy"], score["wrong_rate"]) == (4, 0.5, 0.25)
    assert [(miss["text"], miss["iso"], miss["verdict"]) for miss in score["misses"]] == [
        ("1 May 2020", "2020-05-01", "wrong"),
        ("soon", None, "refused"),
    ]


def test_each_column_has_its_own_evidence(labelled):
    rows = [
        "uk,03/04/2021,2021-04-03",
        "us,03/04/2021,2021-03-04",
        "uk,25/04/2021,2021-04-25",
        "us,04/25/2021,2021-04-25",
    ]
    assert evaluate(labelled("column,text,iso", *rows), SHIPPED)["right"] == 4
    assert evaluate(labelled("source,text,iso", *rows), SHIPPED)["refused"] == 2


def test_options_and_other_column_names_are_honoured(labelled):
    file = labelled("raw,truth", "03/04/2021,2021-04-03")
    assert evaluate(file, SHIPPED, Options(order="DMY"), text_column="raw", iso_column="truth")["right"] == 1


@pytest.mark.parametrize("label", [date(2021, 3, 14), datetime(2021, 3, 14)])
def test_parquet_may_hold_typed_texts_and_labels(tmp_path, label):
    pq.write_table(pa.table({"text": [20210314, None], "iso": [label, None]}), tmp_path / "labelled.parquet")
    assert evaluate(tmp_path / "labelled.parquet", SHIPPED)["right"] == 2


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["raw,iso", "1 May 2020,2020-05-01"], "needs one column named 'text', and has raw, iso"),
        (["text,iso"], "has no rows"),
        (["text,iso", "1 May 2020,01/05/2020"], "column 'iso', row 0 is '01/05/2020'"),
        (["text,iso", "1 May 2020,2020-02-30"], "row 0 is '2020-02-30'"),
    ],
)
def test_a_wrong_file_is_explained(labelled, lines, message):
    with pytest.raises(UsageError, match=message):
        evaluate(labelled(*lines), SHIPPED)


def test_evaluating_needs_no_extra():
    extras = {"mlflow", "prefect", "tensorflow", "keras", "faker", "matplotlib"}
    code = f"import sys, datenorm.training.evaluate; sys.exit(sorted({extras} & set(sys.modules)) or 0)"
    subprocess.run([sys.executable, "-c", code], check=True)
