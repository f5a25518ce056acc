import pytest


@pytest.fixture
def project(prefect_server, tmp_path, monkeypatch):
    """An empty project as the current folder, with a flow that retries without waiting."""
    from datenorm.pipeline import batch

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "clean_files", batch.clean_files.with_options(retry_delay_seconds=0.01))
    (tmp_path / "data/incoming").mkdir(parents=True)
    return tmp_path
