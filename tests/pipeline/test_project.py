from datenorm.lake import load_config
from datenorm.pipeline.project import init
from tests.pipeline.helpers import ROOT


def test_init_makes_a_project_like_this_repository(tmp_path):
    written = [path.relative_to(tmp_path / "new").as_posix() for path in init(tmp_path / "new")]
    assert written == ["datenorm.toml", "prefect.yaml", "flows/clean.py", "flows/train.py", "data/incoming"]
    assert (tmp_path / "new/prefect.yaml").read_bytes() == (ROOT / "prefect.yaml").read_bytes()
    assert load_config(tmp_path / "new/datenorm.toml").corrections == {}


def test_init_keeps_what_is_there(tmp_path):
    init(tmp_path)
    (tmp_path / "datenorm.toml").write_text('order = "DMY"')
    (tmp_path / "prefect.yaml").unlink()
    assert init(tmp_path) == [tmp_path / "prefect.yaml"]
    assert (tmp_path / "datenorm.toml").read_text() == 'order = "DMY"'
