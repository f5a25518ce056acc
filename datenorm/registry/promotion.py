"""Take a run's model into the registry, score it beside the champion, and promote it if it has earned that."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datenorm.lake import Config
from datenorm.registry.connection import connect, exclusively
from datenorm.registry.fetching import fetch
from datenorm.registry.versions import appoint, champion_of, log_values, register_run, register_shipped
from datenorm.training.contest import ContestResult, decide_contest, score_model


def prepare_registry(recipe: str) -> None:
    """Make sure, before the long work, that MLflow answers and that a pointer model has a champion to beat."""
    with connect() as client:
        if recipe == "pointer":
            register_shipped(client)


def register_model(run_id: str) -> tuple[str, str]:
    """The name and version under which a run's model is now the challenger."""
    with connect() as client:
        prepare_registry(client.get_run(run_id).data.tags["recipe"])
        return register_run(client, run_id)


def evaluate_version(name: str, version: str, dataset: Path, config: Config) -> dict[str, Any]:
    """The scores of a version and of the champion, which is None if there is none yet, on the same texts."""

    def scores(number: str) -> dict[str, Any]:
        return {"version": number, **score_model(fetch(f"models:/{name}/{number}")[0], dataset, config)}

    with connect() as client:
        champion = champion_of(client, name)
    return {"name": name, "challenger": scores(version), "champion": scores(champion) if champion else None}


def _score_lines(contest: dict[str, Any]) -> Iterator[str]:
    for texts in contest["challenger"]["sets"]:
        for scores in filter(None, (contest["challenger"], contest["champion"])):
            counts = "{right:,} right, {wrong:,} wrong, {refused:,} refused".format(**scores["sets"][texts])
            yield f"- Version {scores['version']} on {texts.replace('_', '-')} texts: {counts}"


def promote_version(contest: dict[str, Any]) -> ContestResult:
    """Decide on the scores, record the verdict on the version, and move the alias if it has won."""
    name, challenger, champion = contest["name"], contest["challenger"], contest["champion"]
    number = challenger["version"]
    with connect() as client, exclusively():
        verdict = decide_contest(challenger, champion)
        if verdict.promoted and champion_of(client, name) != (champion and champion["version"]):
            verdict = ContestResult(False, "the champion changed while the two were scored")
        outcome = "promoted" if verdict.promoted else "refused"
        version = client.get_model_version(name, number)
        run_id = str(version.run_id)
        client.set_model_version_tag(name, number, "verdict", outcome)
        lines = [version.description or "", f"**{outcome.title()}:** {verdict.reason}.", "", *_score_lines(contest)]
        client.update_model_version(name, number, "\n".join(lines))
        client.log_dict(run_id, {**contest, **verdict._asdict()}, "promotion.json")
        for role in ("challenger", "champion"):
            for texts, score in (contest[role] or {"sets": {}})["sets"].items():
                shares = {f"{role}/{texts}_{share}": score[share] for share in ("accuracy", "wrong_rate")}
                log_values(client, run_id, shares)
        if verdict.promoted:
            appoint(client, name, number)
    return verdict
