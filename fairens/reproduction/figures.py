"""The papers' figures, redrawn from our trials under the papers' own numbers."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from fairens.document.blocks import Picture
from fairens.document.canvas import COLOURS, GREY, canvas, looks, to_svg
from fairens.reproduction.claims import EXPERIMENTS
from fairens.reproduction.curves import DECISIONS, SPLIT, UNROUNDED
from fairens.reproduction.published import published

BOOSTED = ["SituationBoost", DECISIONS, UNROUNDED]
CASE_BASED = ["Base", "LF", "CW", "WA"]
AXES = {"n_estimators": "rounds, m", "n_neighbors": "neighbours, k", "threshold": "threshold, r"}
AXES |= {"lam": "weight, λ", "sd": "SD", "error": "error"}
_MEANS = "Lines are our means over 50 splits, with one standard deviation shaded."


def agreement(cells: pd.DataFrame) -> Picture:
    panels = {"gaps (SD and EO)": ("sd", "eo"), "error": ("error", "accuracy")}
    with canvas(8, 3.9) as figure:
        for axes, (title, metrics) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            own = cells[cells["metric"].isin(metrics)]
            values = own[["value", "ours"]].astype(float)
            values[own["metric"] == "accuracy"] = 1 - values
            for verdict, look in (("match", (COLOURS[0], "o")), ("differs", (COLOURS[1], "x"))):
                shown = values[own["verdict"] == verdict]
                axes.scatter(*shown.T.to_numpy(), 22, look[0], marker=look[1], label=verdict)
            axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
            reach = (0, values.max(axis=None) * 1.06)
            axes.set(title=title, xlabel="published", ylabel="ours", xlim=reach, ylim=reach)
        axes.legend()
        words = "Each published rate against ours. On the line, the two agree."
        return Picture("reproduction.svg", words, to_svg(figure))


def ensemble_figures(curves: pd.DataFrame) -> list[Picture]:
    both = EXPERIMENTS["ensemble"]
    pictures = [_spread(curves)]
    for number, experiment in enumerate(both, start=3):
        words = f"Figure {number}: SD and error against m, on {experiment}. The paper has SD fall"
        panels = [[(experiment, "sd"), (experiment, "error")]]
        sweep = _sweep(curves, panels, BOOSTED, "n_estimators", dict.fromkeys(both, 50))
        words += f" and error rise. {_MEANS} The star is the value in the paper's table."
        pictures.append(Picture(f"figure-{number}.svg", words, sweep))
    panels = [[(experiment, "sd") for experiment in both]]
    return [
        *pictures,
        Picture(
            "figure-5.svg",
            "Figure 5: SD against k. The paper has it lowest at 11 on crime and at 15 on credit, "
            f"where the stars give its tables' values. {_MEANS}",
            _sweep(curves, panels, BOOSTED, "n_neighbors", {"crime": 11, "credit": 15}),
        ),
        Picture(
            "figure-6.svg",
            f"Figure 6: SD against r. The paper has it lowest between the ends. {_MEANS}",
            _sweep(curves, panels, BOOSTED, "threshold", {}),
        ),
    ]


def case_based_figures(curves: pd.DataFrame) -> list[Picture]:
    four = EXPERIMENTS["cbr"]
    panels = [[(experiment, metric) for experiment in four] for metric in ("sd", "error")]
    return [
        Picture(
            "sweep-k.svg",
            "Section 5.4: SD and error against k. The paper has SD fall and error rise. "
            f"{_MEANS} Stars are the values in its Tables 2 and 3.",
            _sweep(curves, panels, CASE_BASED, "n_neighbors", dict.fromkeys(four, 5)),
        ),
        Picture(
            "sweep-lam.svg",
            f"Section 5.4: CW's SD against λ. The paper finds about 0.1 best. {_MEANS} "
            "Stars are the values in its Table 2.",
            _sweep(curves, panels[:1], CASE_BASED, "lam", dict.fromkeys(four, 0.1)),
        ),
    ]


def _spread(curves: pd.DataFrame) -> Picture:
    splits = curves[curves["parameter"] == SPLIT]
    with canvas(8, 2.4) as figure:
        axes = figure.subplots()
        names = list(splits["series"].unique())
        for place, name in enumerate(names):
            gaps = splits.loc[splits["series"] == name, "sd"]
            heights = place + np.linspace(-0.2, 0.2, len(gaps))
            axes.plot(gaps, heights, ".", color=COLOURS[0], alpha=0.6, markeredgewidth=0)
        quoted = {"Bagging": (0.11, "its best"), "SituationBoost": (0.04, "its worst")}
        for name, (gap, words) in quoted.items():
            _star(axes, gap, names.index(name), COLOURS[1])
            star = gap, names.index(name)
            axes.annotate(f"{words} in the paper", star, (9, -3), textcoords="offset points")
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="SD", xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
        words = "Figure 2: SD in each of 50 splits of crime. The stars are from the paper's text."
        return Picture("figure-2.svg", words, to_svg(figure))


def _sweep(
    curves: pd.DataFrame,
    panels: list[list[tuple[str, str]]],
    series: list[str],
    parameter: str,
    published_at: dict[str, float],
) -> str:
    """A panel for each (experiment, metric), with the published cells where the paper set them."""
    swept = curves[curves["parameter"] == parameter]
    with canvas(9, 0.7 + 2.4 * len(panels)) as figure:
        grid = figure.subplots(len(panels), len(panels[0]), squeeze=False)
        for axes, (experiment, metric) in zip(grid.flat, chain(*panels), strict=True):
            # Curves often coincide, so each has smaller markers than the one beneath it.
            for name, look, size in zip(series, looks(), (6.5, 4.5, 3.5, 2.5), strict=False):
                own = swept[(swept["experiment"] == experiment) & (swept["series"] == name)]
                if own.empty:
                    continue
                at, mean, spread = own["at"], own[metric], own[f"{metric}_std"]
                axes.plot(at, mean, **look, label=name, markersize=size, linewidth=1.1)
                axes.fill_between(at, mean - spread, mean + spread, fc=look["color"], alpha=0.12)
                if experiment in published_at:
                    for value in _published(experiment, name, metric):
                        _star(axes, published_at[experiment], value, look["color"])
            axes.set(title=experiment, xlabel=AXES[parameter], ylabel=AXES[metric])
            if parameter == "n_estimators":
                axes.set_xscale("log")
                axes.set_xticks(ticks := [1, 2, 5, 10, 20, 50, 100], map(str, ticks))
            if metric == "sd":
                axes.set_ylim(bottom=0)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        return to_svg(figure)


def _published(experiment: str, method: str, metric: str) -> list[float]:
    cells = published().query("experiment == @experiment and method == @method")
    values = dict(zip(cells["metric"], cells["value"].astype(float), strict=True))
    if "accuracy" in values:
        values["error"] = 1 - values["accuracy"]
    return [values[metric]] if metric in values else []


def _star(axes: Any, x: float, y: float, colour: str) -> None:
    axes.plot(x, y, "*", color=colour, markersize=11, mec="black", mew=0.6, zorder=5, clip_on=False)
