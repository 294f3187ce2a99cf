"""Several datasets in one run: ranks, the leaderboard, LaTeX and figures."""

import re
import shutil
import subprocess
from itertools import pairwise, permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from scipy.stats import friedmanchisquare

import fairens
from fairens.document.blocks import Document, Grid, Heading, Number
from fairens.document.latex import to_latex
from fairens.experiment.ranking import rank
from fairens.experiment.report import plots
from fairens.experiment.report.tradeoff import pareto_front

STUDY = """
datasets: [crime, {name: compas, leak: true}]
splits: {count: 2}
keep_predictions: true
methods: [logistic, {method: prejudice_remover, label: R&D_5%, grid: {eta: [1, 30]}}]
"""


def test_each_dataset_has_the_figures_that_it_has_alone(cli):
    Path("study.yaml").write_text(STUDY)
    assert cli("run study.yaml --jobs 1 --pdf").code == 0
    folder = Path("results/study")
    trials = pd.read_csv(folder / "trials.csv")
    alone = fairens.run({"dataset": "crime", "method": "logistic"}, splits=2, jobs=1).trials
    together = trials.query("dataset == 'crime' and method == 'logistic'")
    assert together["sd"].tolist() == alone["sd"].tolist()[2:]
    assert set(trials["dataset"]) == {"crime", "compas (leak=True)"}
    assert len(pd.read_csv(folder / "timings.csv").query("fit_seconds > 0")) == len(trials)
    assert pd.read_parquet(folder / "predictions.parquet")["dataset"].nunique() == 2
    ranks = pd.read_csv(folder / "ranks.csv").query("metric == 'sd'")
    assert ranks["p_friedman"].isna().all()  # a grid's rows are not separate methods
    assert ranks.set_index("method")["mean_rank"]["R&D_5% (eta=30)"] == 1
    assert cli("run study.yaml --jobs 1").code == 0  # which leaves the PDF where it is
    assert (folder / "tradeoff.pdf").read_bytes().startswith(b"%PDF")
    assert "Pareto front" in (folder / "tradeoff.svg").read_text("utf-8")


def test_an_unavailable_dataset_can_be_skipped_alone(cli, no_download, monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRENS_DATA", str(tmp_path))
    Path("study.yaml").write_text("datasets: [exemplar, crime]\nmethod: labels")
    assert cli("run study.yaml").code == 2
    result = cli("run study.yaml --splits 1 --skip-unavailable")
    assert (result.code, "Left out exemplar from study" in result.err) == (0, True)


@pytest.mark.parametrize("form", [{"dataset": "crime"}, {"dataset": "crime", "leaderboard": {}}])
def test_a_run_in_which_every_trial_fails_still_reports(form, tmp_path):
    config = {"method": "logistic", "metrics": [lambda y_true, y_pred: 1 / 0], **form}
    results = fairens.run(config | {"keep_predictions": True}, splits=1, out=tmp_path)
    assert len(results.failures) == 2
    assert "ZeroDivisionError" in (tmp_path / "experiment/summary.md").read_text("utf-8")


def test_friedmans_p_value_is_the_share_of_orders_as_extreme():
    figures = pd.DataFrame([[0.9, 0.8, 0.7, 0.6], [0.8, 0.7, 0.6, 0.7], [0.7, 0.6, 0.5, 0.5]])
    ranking = rank(figures)
    assert ranking.mean_ranks.tolist() == [1.25, 1.75, 3]
    observed = friedmanchisquare(*figures.to_numpy()).statistic
    orders = np.array(list(product(permutations([1, 2, 3]), repeat=4)))
    statistics = (orders.sum(axis=1) ** 2).sum(axis=1) / 4 - 48
    assert ranking.p_value == pytest.approx((statistics >= observed - 1e-9).mean(), abs=0.005)


def test_the_critical_difference_is_demsars():
    # His example of 4 methods on 14 datasets has 1.25.
    figures = pd.DataFrame(np.random.default_rng(0).random((4, 14)))
    assert rank(figures).critical_difference == pytest.approx(1.25, abs=0.005)


def test_a_method_with_no_figure_ranks_last():
    figures = pd.DataFrame([[np.nan, 0.1], [0.5, 0.2]])
    assert rank(figures, lower_is_better=True).ranks.to_numpy().tolist() == [[2, 1], [1, 2]]


@pytest.mark.parametrize("board", [{}, {"leaderboard": {}}])
def test_every_curve_has_its_own_colour_and_intervals_and_no_ticks_collide(board, monkeypatch):
    entry = {"method": "prejudice_remover", "grid": {"eta": [0.0001, 0.0002]}}
    methods = [entry | {"label": f"method {number}"} for number in range(9)]
    methods.append({"method": "logistic"})
    data = {"datasets": ["german", "compas"]} if board else {"dataset": "german"}
    results = fairens.run({"methods": methods, **data, **board}, splits=2, jobs=1)
    figures = []
    monkeypatch.setattr(plots, "to_svg", lambda figure: figures.append(figure) or "")
    plots.draw_figures(results)
    for figure in figures:
        FigureCanvasAgg(figure).draw()
        for axes in figure.axes:
            bars = {to_hex(lines.get_color()[0]) for lines in axes.collections}
            assert len(bars) >= 9
            boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
            assert not any(left.padded(2).overlaps(right) for left, right in pairwise(boxes))


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, unique=True))
def test_the_pareto_front_is_the_points_that_none_beats(points):
    def beaten(p):
        return any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)

    front = [points[at] for at in pareto_front(np.array(points, float))]
    assert front == sorted(point for point in points if not beaten(point))


NAMES = ["a_b 5% R&D", r"\input{x} #1 $2 ~^", "[opt] <λ≥0> |Größe|", "*star -- Δ ±"]


def awkward_latex():
    rows = [[name, Number(-0.1234, 0.02, best=True), name] for name in NAMES * 12]
    grid = Grid(["method", NAMES[0], "notes"], rows, range(1, 2), notes=True)
    return to_latex(Document(NAMES[1], [], [], [Heading(NAMES[0]), grid]))


def test_latex_keeps_users_text_as_text():
    text = awkward_latex()
    assert r"a\_b 5\% R\&D\textsuperscript{1} & $\mathbf{-0.123} \pm 0.020$ \\" in text
    assert r"\textbackslash{}input\{x\} \#1 \$2" in text
    assert text.count(r"\toprule") == text.count(r"\bottomrule") == 2


def test_latex_sets_a_minus_sign_before_a_number_and_a_hyphen_inside_a_name():
    grid = Grid(["a", "b"], [["k-5", "-0.60 (-1.2 to 0.3)"]])
    text = to_latex(Document("signs", [], [], [grid]))
    assert "k-5 & $-$0.60 ($-$1.2 to 0.3)" in text


def test_latex_cuts_a_wide_table_and_loses_no_cell():
    cells = [Number(at / 10, 0.01) for at in range(9)]
    grid = Grid(["method", *"abcdefghi", "notes"], [["x", *cells, "why"]], range(1, 10), notes=True)
    text = to_latex(Document("wide: 3 splits", [], [], [Heading("Results"), grid]))
    assert re.findall(r"label\{(.*?)\}", text) == ["tab:wide-results", "tab:wide-results:2"]
    assert re.findall(r"tabular\}\{(\w+)", text) == ["lrrrrr", "lrrrr"]
    assert [text.count(f"$0.{at}00 \\pm") for at in range(9)] == [1] * 9


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("main", ["summary.tex", "paper.tex"])
def test_latex_compiles_alone_and_inside_a_paper(tmp_path, main):
    (tmp_path / "summary.tex").write_text(awkward_latex(), "utf-8")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{summary}"
    (tmp_path / "paper.tex").write_text(paper + r"\typeout{went on}\end{document}")
    line = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", main]
    result = subprocess.run(line, cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout[-600:]
    assert (b"went on" in result.stdout) == (main == "paper.tex")
