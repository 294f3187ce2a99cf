"""Format 3: format 2 with more kinds of predictor. docs/model-file.md specifies it."""

from functools import partial

from fairens.predictors import cases, corrected, transformed, walked
from fairens.serving import format_2

FORMAT = 3
KINDS = format_2.KINDS | {
    "branches": transformed.Branches,
    "forest": walked.Forest,
    "odds_case_mean": cases.OddsCaseMean,
    "odds_correction": corrected.OddsCorrection,
    "recode": transformed.Recode,
    "scale": transformed.Scale,
    "swap": transformed.Swap,
    "transformed": transformed.Transformed,
    "walked_trees": walked.WalkedTrees,
}

model_bytes = partial(format_2.model_bytes, number=FORMAT, kinds=KINDS)
read_model = partial(format_2.read_model, kinds=KINDS)
