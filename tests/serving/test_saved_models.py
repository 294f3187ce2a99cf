"""The files in tests/saved_models stand for those that users have."""

import re
from dataclasses import fields
from zipfile import ZipFile

import pandas as pd
import pytest

import fairens
from fairens.serving.archive import MANIFEST
from fairens.serving.format_3 import FORMAT, KINDS
from fairens.tables.column import Column
from fairens.tables.encoding import Feature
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
    if path.parent.name == "format_2":
        # These were recorded when slight parts were named, and a correction was not split.
        split = "|^margin_(baseline|from_|vote)" if "margin_correction" in recorded else ""
        recorded = recorded.drop(columns=recorded.filter(regex=f"^reasons{split}").columns)
    pd.testing.assert_frame_equal(decided[recorded.columns], recorded, rtol=0, atol=1.1e-6)

    parts = decided.filter(regex="^margin_(baseline|from_|vote)").sum(axis=1)
    assert parts.tolist() == pytest.approx(decided["margin"].tolist(), abs=2e-8)
    assert (1 + parts.clip(-1, 1)).tolist() == pytest.approx(list(2 * decided["score"]), abs=2e-6)


def test_every_kind_has_a_fixture_in_the_current_format_and_is_specified():
    manifests = (ZipFile(path).read(MANIFEST) for path in SAVED.glob(f"format_{FORMAT}/*.fairens"))
    saved = set(re.findall(r'"kind": "(\w+)"', b"".join(manifests).decode()))
    assert set(KINDS) <= saved
    page = (ROOT / "docs" / "model-file.md").read_text("utf-8")
    names = {each.name for kind in (*KINDS.values(), Column, Feature) for each in fields(kind)}
    assert [name for name in (*KINDS, *names) if f"`{name}`" not in page] == []
