"""`datenorm init`: a project folder for someone who installed the package."""

from pathlib import Path

FILES = ("datenorm.toml", "prefect.yaml", "flows/clean.py", "flows/train.py")
FOLDERS = ("data/incoming",)


def _templates() -> Path:
    """The templates are the repository's own files, which the build copies into the wheel."""
    packaged = Path(__file__).with_name("template")
    return packaged if packaged.is_dir() else Path(__file__).parents[2]


def init(folder: Path) -> list[Path]:
    """Make what a project folder lacks, and return those paths. Nothing is overwritten."""
    missing = [name for name in FILES + FOLDERS if not (folder / name).exists()]
    for name in missing:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name in FOLDERS:
            path.mkdir()
        else:
            path.write_bytes((_templates() / name).read_bytes())
    return [folder / name for name in missing]
