#!/usr/bin/env python3
"""Draw what `compare.py --csv` wrote, with a dot for each file: `chart.py TABLE PICTURE`."""

import csv
import random
import sys
from pathlib import Path
from statistics import geometric_mean

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

Points = dict[str, dict[Path, float]]
"""Ratios by GPU and file."""

CORPORA = {"first corpus": "tab:blue", "second corpus": "tab:orange"}


def draw(axes: Axes, points: Points, title: str, goal: float, ticks: list[float], more_is_better: bool) -> None:
    jitter = random.Random(0)
    for row, ratios in enumerate(points.values()):
        for (label, colour), is_second in zip(CORPORA.items(), (False, True), strict=True):
            values = [ratio for ir, ratio in ratios.items() if ("unseen" in ir.parts) == is_second]
            heights = [row + jitter.uniform(-0.18, 0.18) for _ in values]
            axes.scatter(values, heights, s=14, color=colour, alpha=0.75, label=None if row else label)
        axes.vlines(geometric_mean(ratios.values()), row - 0.28, row + 0.28, color="black")
        worst = (min if more_is_better else max)(ratios, key=ratios.__getitem__)
        side = "left" if more_is_better else "right"
        axes.annotate(worst.stem, (ratios[worst], row - 0.3), fontsize=8, horizontalalignment=side)
    axes.axvline(goal, color="grey", linestyle="--")
    axes.set(title=title, xscale="log", ylim=(len(points) - 0.5, -0.6))
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(points)), points)


def main(table: str, picture: str) -> None:
    measures: dict[str, Points] = {}
    for measure, gpu, ir, ratio in csv.reader(Path(table).read_text().splitlines()):
        measures.setdefault(measure, {}).setdefault(gpu, {})[Path(ir)] = float(ratio)
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw(left, measures["speed"], "Times as fast as llc -O3 (right is better)", 50, [20, 30, 50, 70, 100], True)
    draw(right, measures["quality"], "Instructions over llc's (left is better)", 1, [0.7, 1, 1.25, 1.5, 2], False)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
