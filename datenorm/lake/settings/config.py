"""datenorm.toml: read it, check it, and find what it says about one file and one column."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from datenorm.errors import UsageError
from datenorm.lake.settings.corrections import check_correction, load_corrections
from datenorm.lake.settings.paths import anchored, compile_glob, matches
from datenorm.lake.storage.place import digest
from datenorm.reading import ARROW_TYPES, Options
from datenorm.tables import CsvOptions

DEFAULT_FILE = "datenorm.toml"
_OPTIONS = tuple(Options.__dataclass_fields__)
_DIALECT = tuple(CsvOptions.__dataclass_fields__)
_OF_COLUMN = (*_OPTIONS, "raw", "max_unresolved", "type")
_OF_FILE = (*_DIALECT, "to", "allow_drift")
_CHOICES = {"to": ("csv", "parquet"), "raw": ("unresolved", "all", "none"), "type": tuple(ARROW_TYPES)}
_TEXTS = ("path", "column", "labelled", "locale", "timezone")

Rule = dict[str, Any]


def _pick(rule: Rule, names: Iterable[str]) -> Rule:
    return {name: rule[name] for name in names if name in rule}


def _check(rule: Rule, allowed: Sequence[str]) -> None:
    for name, value in rule.items():
        if name not in allowed:
            import difflib

            near = difflib.get_close_matches(name, allowed, 1)
            raise UsageError(f"{name!r} is not a setting here: use {near[0] if near else ', '.join(allowed)}")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise UsageError(f"{name} is {value!r}: use one of {', '.join(_CHOICES[name])}")
        if name in ("date", "allow_drift") and not isinstance(value, bool):
            raise UsageError(f"{name} is {value!r}: use true or false")
        if name in _TEXTS and not (isinstance(value, str) and value):
            raise UsageError(f"{name} is {value!r}: use text in quotes")
        if name == "max_unresolved" and not (type(value) in (int, float) and 0 <= value <= 1):
            raise UsageError(f"max_unresolved is {value!r}: use a share from 0 to 1, such as 0.05")
    Options(**_pick(rule, _OPTIONS))
    CsvOptions(**_pick(rule, _DIALECT))


def _checked_rule(rule: Rule, folder: Path) -> Rule:
    if "column" in rule and (wrong := _pick(rule, _OF_FILE)):
        raise UsageError(f"{next(iter(wrong))} is about a whole file: move it to a rule without a column")
    if "date" in rule and "column" not in rule:
        raise UsageError('date needs a column: add column = "NAME"')
    _check(rule, ("path", "column", "date", "corrections", *_OF_COLUMN, *_OF_FILE))
    if "path" in rule:
        rule = rule | {"path": anchored(rule["path"], folder)}
        compile_glob(rule["path"])
    if "corrections" not in rule:
        return rule
    if not isinstance(rule["corrections"], dict):
        raise UsageError('a rule\'s corrections are a table: write corrections."text" = "2021-03-14"')
    return rule | {"corrections": {text: check_correction(text, iso) for text, iso in rule["corrections"].items()}}


@dataclass(frozen=True)
class ColumnSettings:
    options: Options
    corrections: dict[str, str]
    date: bool | None = None  # None: as the values show
    raw: str = "unresolved"
    max_unresolved: float = 0.05
    type: str | None = None


@dataclass
class Settings:
    """What is stated about one file. Later rules win."""

    rules: list[Rule] = field(default_factory=list)
    only: list[str] | None = None  # the date columns, if the caller names them
    corrections: dict[str, str] = field(default_factory=dict)
    origin: dict[str, str | None] = field(default_factory=dict)  # the files that these came from

    def _merged(self, column: str | None) -> Rule:
        merged: Rule = {"corrections": {}}
        for rule in self.rules:
            if rule.get("column") in (None, column):
                named: Rule = {"date": merged.get("date", True)} if "column" in rule else {}
                merged |= named | rule | {"corrections": merged["corrections"] | rule.get("corrections", {})}
        return _pick(merged, ("date", "corrections", *_OF_COLUMN, *_OF_FILE))

    @functools.cached_property
    def _of_file(self) -> Rule:
        return self._merged(None)

    @functools.cached_property
    def _columns(self) -> dict[str | None, ColumnSettings]:
        found = {}
        for name in {None, *(rule.get("column") for rule in self.rules), *(self.only or ())}:
            merged: Rule = self._merged(name) | ({"date": name in self.only} if self.only else {})
            stated = _pick(merged, ("date", "raw", "max_unresolved", "type"))
            found[name] = ColumnSettings(
                Options(**_pick(merged, _OPTIONS)), self.corrections | merged["corrections"], **stated
            )
        return found

    def column(self, name: str | None) -> ColumnSettings:
        return self._columns.get(name) or self._columns[None]

    @property
    def dialect(self) -> CsvOptions:
        return CsvOptions(**_pick(self._of_file, _DIALECT))

    @property
    def to(self) -> str | None:
        return self._of_file.get("to")

    @property
    def allow_drift(self) -> bool:
        return self._of_file.get("allow_drift", False)

    @functools.cached_property
    def _keys(self) -> dict[str | None, str]:
        file = (_pick(self._of_file, _DIALECT), self.allow_drift)
        return {
            name: digest([file, vars(each) | {"options": vars(each.options)}]) for name, each in self._columns.items()
        }

    def key(self, names: Iterable[str] | None) -> str:
        """Changes only with a setting that bears on a file with these columns; with None, on any columns."""
        named = self._keys.keys() - {None} if names is None else self._keys.keys() & names
        return digest([self._keys[None], {name: self._keys[name] for name in named}])

    def describe(self) -> dict[str, Any]:
        usual = self.column(None)
        own = {"columns": self.only, "to": self.to, "raw": usual.raw, "max_unresolved": usual.max_unresolved}
        return vars(usual.options) | own | self.origin


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    defaults: Rule = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    corrections_file: Path | None = None
    labelled: Path | None = None
    listed_corrections: dict[str, str] = field(default_factory=dict)  # those of the corrections file
    arguments: Rule = field(default_factory=dict)
    only: list[str] | None = None
    _settings: dict[tuple[int, ...], Settings] = field(default_factory=dict, repr=False, compare=False)

    @property
    def corrections(self) -> dict[str, str]:
        """Those of the file and of every rule."""
        return self.listed_corrections | {
            text: iso for rule in self.rules for text, iso in rule.get("corrections", {}).items()
        }

    def overridden(self, columns: Sequence[str] | None, **arguments: Any) -> "Config":
        """With a caller's arguments, which win over the file."""
        arguments = {name: value for name, value in arguments.items() if value is not None}
        _check(arguments, (*_OF_COLUMN, *_OF_FILE))
        only = [columns] if isinstance(columns, str) else list(columns or ())
        return dataclasses.replace(self, arguments=arguments, only=only or None, _settings={})

    def settings(self, url: str) -> Settings:
        chosen = tuple(
            index for index, rule in enumerate(self.rules) if "path" not in rule or matches(rule["path"], url)
        )
        if chosen not in self._settings:
            rules = [self.defaults, *(self.rules[index] for index in chosen), self.arguments]
            files = {"config": self.path, "corrections": self.corrections_file}
            origin = {name: str(path) if path else None for name, path in files.items()}
            self._settings[chosen] = Settings(rules, self.only, self.listed_corrections, origin)
        return self._settings[chosen]


def load_config(path: "str | os.PathLike[str] | Config | None" = None) -> Config:
    """Read a configuration file; by default ./datenorm.toml, if there is one."""
    if isinstance(path, Config):
        return path
    if path is None and not Path(DEFAULT_FILE).exists():
        return Config()
    import tomllib

    path = Path(path or DEFAULT_FILE)
    try:
        defaults = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}: check the path of the configuration") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    where, rules = str(path), []
    try:
        _check(defaults, ("rule", "corrections", "labelled", *_OF_COLUMN, *_OF_FILE))
        listed, corrections, labelled = (defaults.pop(name, None) for name in ("rule", "corrections", "labelled"))
        if not isinstance(corrections, str | None):
            raise UsageError('corrections names a file here: write corrections = "corrections.csv", or use a [[rule]]')
        if not (listed is None or (isinstance(listed, list) and all(isinstance(rule, dict) for rule in listed))):
            raise UsageError("rules are a list: start each with [[rule]]")
        for number, rule in enumerate(listed or (), 1):
            where = f"{path}: rule {number}"
            rules.append(_checked_rule(rule, path.parent))
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None
    file = path.parent / corrections if corrections else None
    return Config(
        path,
        defaults,
        rules,
        file,
        path.parent / labelled if labelled else None,
        load_corrections(file) if file else {},
    )
