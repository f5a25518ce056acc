from pathlib import Path

import pytest

from datenorm.lake.storage.place import Place


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that are opened for reading."""
    names, real = [], Place.open

    def spy(place):
        names.append(Path(place.path).name)
        return real(place)

    monkeypatch.setattr(Place, "open", spy)
    return names
