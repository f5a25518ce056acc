"""A model's card: model.json for programs, README.md for people."""

import dataclasses
from importlib.metadata import version
from pathlib import Path
from typing import Any

from datenorm import __version__
from datenorm.training.datasets import read_manifest

README = "README.md"
_ABOUT = {
    "pointer": "Points at the year, month, day and time in a text. It writes no digits, so it cannot invent a date.",
    "seq2seq": "Writes YYYY-MM-DD a character at a time, from American dates. A baseline: it can invent digits.",
}


def new_card(parameters: Any, dataset: Path, shards: Path) -> dict[str, Any]:
    """All that is needed to make the model again."""
    manifest = read_manifest(dataset)
    return {
        "recipe": manifest["recipe"],
        "seed": parameters.seed,
        "parameters": dataclasses.asdict(parameters),
        "release": __version__,
        "libraries": {**manifest["libraries"], "keras": version("keras")},
        "dataset": {
            "hash": manifest["hash"],
            "counts": manifest["counts"],
            "corrections": manifest["corrections"]["count"],
        },
        "shards": {"hash": read_manifest(shards)["hash"]},
    }


def headline(card: dict[str, Any]) -> str:
    metrics, rows = card["metrics"], card["dataset"]["counts"]["test"]
    right, wrong = metrics["test_exact_match"], metrics["test_wrong_rate"]
    return f"{right:.2%} right and {wrong:.2%} wrong on {rows:,} held-out texts"


def write_readme(folder: Path, card: dict[str, Any]) -> None:
    dataset = card["dataset"]
    facts = {
        "Recipe": f"`{card['recipe']}`, of datenorm {card['release']}",
        "Seed": card["seed"],
        "Parameters": ", ".join(f"{name}={value}" for name, value in card["parameters"].items()),
        "Weights": f"{card['weights']:,}",
        "Trained on": f"{dataset['counts']['train']:,} generated texts, with {dataset['corrections']:,} corrections",
        "Dataset": f"`{dataset['hash'][:16]}`, from Faker and Unicode CLDR through Babel",
    }
    lines = [_ABOUT[card["recipe"]], "", f"{headline(card)}, generated like its training data.", ""]
    lines += [f"- **{name}:** {value}" for name, value in facts.items()]
    (folder / README).write_text("\n".join(lines) + "\n", encoding="utf-8")
