"""The files in tests/saved_models stand for those that users have."""

import pandas as pd
import pytest

import fairens
from support import ROOT

SAVED = ROOT / "tests" / "saved_models"
FIXTURES = sorted(SAVED.rglob("*.fairens"))


@pytest.mark.filterwarnings(
    "ignore::fairens.InputWarning"
)  # the rows have blanks and unseen values
@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_released_model_gives_its_recorded_scores_and_explanations(path):
    recorded = pd.read_csv(path.with_name("predictions.csv")).query("model == @path.stem")
    recorded = recorded.drop(columns="model").dropna(axis=1, how="all").reset_index(drop=True)
    decided = fairens.load(path).decide(pd.read_csv(path.with_name("rows.csv")), explain=True)
    assert len(recorded) == len(decided) > 0
    pd.testing.assert_frame_equal(decided[recorded.columns], recorded, rtol=0, atol=1.1e-6)

    parts = decided.filter(like="margin_").sum(axis=1)
    assert parts.tolist() == pytest.approx(decided["margin"].tolist(), abs=2e-8)
    assert (1 + parts.clip(-1, 1)).tolist() == pytest.approx(list(2 * decided["score"]), abs=2e-6)
