"""The pictures of a training run. They need matplotlib alone: no Graphviz and no screen."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from datenorm.model import load_model
from datenorm.model.translator import load_translator
from datenorm.reading import Options, Reader
from datenorm.report.explanation import explain_column
from datenorm.report.heatmap import HeatMap, translator_map

BLUE, ORANGE, GREY = "#2f74d0", "#d1620a", "#c5cbd3"
MOST_BARS = 25
EXAMPLES = ("Saturday, October 9, 1993", "14 Mar 2021", "4/28/90", "25.12.98")
Curves = dict[str, list[float]]


def _figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


def _draw_curves(axes: Any, history: Curves, name: str) -> None:
    epochs = range(1, len(history[name]) + 1)
    axes.plot(epochs, history[name], ".-", color=BLUE, label="training")
    axes.plot(epochs, history[f"val_{name}"], ".-", color=ORANGE, label="validation")
    axes.set_title(name.removesuffix("_accuracy").replace("_", " "))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def loss_curves(history: Curves) -> Figure:
    figure = _figure(6, 4)
    axes = figure.add_subplot(xlabel="epoch", yscale="log")
    _draw_curves(axes, history, "loss")
    axes.legend()
    return figure


def accuracy_curves(history: Curves) -> Figure:
    """A panel for each output position or field."""
    names = [name for name in history if name.endswith("_accuracy") and not name.startswith("val_")]
    rows = -(-len(names) // 4)
    figure = _figure(12, 2.4 * rows)
    for place, name in enumerate(names, 1):
        _draw_curves(figure.add_subplot(rows, 4, place), history, name)
    figure.axes[0].legend()
    figure.suptitle("Accuracy by epoch")
    return figure


def accuracy_bars(tallies: list[dict[str, Any]], key: str) -> Figure:
    shown = tallies[:MOST_BARS][::-1]
    figure = _figure(8, 1.4 + 0.28 * len(shown))
    weakest = f": the {len(shown)} of {len(tallies)} with the most misses" if len(shown) < len(tallies) else ""
    axes = figure.add_subplot(title=f"Held-out texts by {key}{weakest}", xlim=(0, 1))
    labels, left = [f"{each[key]} ({each['rows']:,})" for each in shown], [0.0] * len(shown)
    for verdict, colour in (("right", BLUE), ("refused", GREY), ("wrong", ORANGE)):
        shares = [each[verdict] / each["rows"] for each in shown]
        axes.barh(labels, shares, left=left, color=colour, label=verdict)
        left = [before + share for before, share in zip(left, shares, strict=True)]
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _heat_maps(recipe: str, folder: Path) -> Iterator[tuple[str, HeatMap | None]]:
    if recipe == "pointer":
        reader = Reader(load_model(folder))
        for text in (*EXAMPLES[1:], "Sun, 14 March 2021 4:07 pm +01:00"):
            [explanation] = explain_column(reader, [text], Options())
            yield f"{text}\n→ {explanation.iso or explanation.status}", explanation.heat
    else:
        for each in load_translator(folder).translate(EXAMPLES):
            yield f"{each.text}\n→ {each.output}", translator_map(each.characters, each.output, each.attention.tolist())


def attention_maps(recipe: str, folder: Path) -> Figure:
    figure = _figure(12, 7)
    for place, (title, heat) in enumerate(_heat_maps(recipe, folder), 1):
        axes = figure.add_subplot(2, 2, place, title=title, xticks=[], yticks=[])
        if heat:  # a weak model may see no date
            axes.imshow([row.weights for row in heat.rows], cmap="Blues", vmin=0, vmax=1, aspect="auto")
            axes.set_xticks(range(len(heat.tokens)), heat.tokens, fontsize=8)
            axes.set_yticks(range(len(heat.rows)), [row.label for row in heat.rows], fontsize=8)
    return figure


def _graph(network: Any) -> dict[str, set[str]]:
    """What feeds each layer and each residual sum, looking through the other bare operations."""
    operations = network.get_config()["layers"]
    feeders = {
        each["name"]: set(re.findall(r'"keras_history": \["([^"]+)"', json.dumps(each["inbound_nodes"])))
        for each in operations
    }
    kept = {layer.name for layer in network.layers} | {
        each["name"] for each in operations if each["class_name"] == "Add"
    }

    def sources(name: str) -> set[str]:
        return {found for feeder in feeders[name] for found in ({feeder} if feeder in kept else sources(feeder))}

    return {name: sources(name) - {name} for name in feeders if name in kept}


def network_diagram(network: Any) -> Figure:
    """Layers from top to bottom. Links that skip ahead curve on one side, links that loop back on the other."""
    graph = _graph(network)
    place = {name: -index for index, name in enumerate(graph)}
    weights = {layer.name: layer.count_params() for layer in network.layers}
    figure = _figure(6, 0.8 + 0.33 * len(place))
    title = f"{network.name}: {network.count_params():,} weights"
    axes = figure.add_subplot(title=title, xlim=(-1, 2), ylim=(0.5 - len(place), 0.5))
    axes.set_axis_off()
    for name, sources in graph.items():
        count = weights.get(name)
        axes.plot(0, place[name], "o", color=BLUE if count else GREY)
        axes.text(0.6, place[name], f"{name}: {count:,} weights" if count else name, va="center", fontsize=9)
        for source in sources:
            drop = place[source] - place[name]
            bend = 0 if drop == 1 else min(0.6, 5 / abs(drop))
            arrow = {"arrowstyle": "->", "connectionstyle": f"arc3,rad={bend}", "color": BLUE if drop > 0 else ORANGE}
            axes.annotate("", (0, place[name]), (0, place[source]), arrowprops={**arrow, "shrinkA": 5, "shrinkB": 5})
    return figure
