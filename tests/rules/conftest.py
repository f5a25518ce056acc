import pytest

import datenorm
from tests.rules.tables import orders


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def rules():
    return datenorm.fit(orders())


@pytest.fixture(scope="session")
def whole():
    """As the judge reads the whole table, with no rules in between."""
    return datenorm.clean_frame(orders())
