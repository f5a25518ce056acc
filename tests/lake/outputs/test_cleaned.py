import json
from pathlib import Path

import pytest

from datenorm.lake.outputs.cleaned import open_output
from tests.lake.files import clean, put


@pytest.mark.parametrize("top", ["", "Report\n\n", "Report\nof the office\n\n", "sep=,\nReport\n\n"])
@pytest.mark.parametrize(("to", "counted"), [("csv", True), ("csv", False), ("parquet", True)])
def test_rows_count_from_below_the_title_of_a_file_with_no_header(top, to, counted):
    days = [f"{day} Mar 2021" for day in range(10, 20)]
    put("in/t.csv", top + "".join(f"shop,{day},9.50\n" for day in [*days, "31 Feb 2021"]))
    clean(to=to)
    if not counted:  # as release 0.1.0 wrote it
        report = json.loads((path := Path("out.datenorm/t.csv/report.json")).read_text())
        del report["input"]["format"]["set_aside"]
        path.write_text(json.dumps(report))
    cleaned = open_output(f"out/t.{to}")
    assert cleaned.cell("column_2", 0).items() >= {"value": "2021-03-10", "text": days[0], "raw": None}.items()
    assert cleaned.cell("column_2", 10).items() >= {"value": None, "raw": "31 Feb 2021"}.items()
