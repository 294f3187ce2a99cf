import re
import warnings
import zipfile
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import fairens
import support
from fairens.plugins import METHODS
from support import LOANS

FIT, PREDICT = f"fit {LOANS} --out m.fairens", "predict m.fairens new.csv --out decided.csv"
UNSAVABLE = ("fairens.methods.rivals", "fairens.reproduction")
SAVABLE = [
    name
    for name, entry in METHODS.entries.items()
    if name == "reweighing" or not (name == "labels" or entry.module.startswith(UNSAVABLE))
]


def predict(cli, table, options=""):
    table.to_csv("new.csv", index=False)
    result = cli(f"{PREDICT} {options}")
    assert result.code == 0, result.err
    return pd.read_csv("decided.csv")


@pytest.mark.filterwarnings("ignore::fairens.InputWarning")
@pytest.mark.parametrize("method", SAVABLE)
def test_a_row_gets_the_same_answer_before_saving_after_loading_and_in_any_batch(
    cli, loans, method, monkeypatch
):
    from fairens.training import fit

    made, save = [], fit.save
    monkeypatch.setattr(fit, "save", lambda model, out: made.append(model) or save(model, out))
    assert cli(f"{FIT} --method {method}").code == 0
    new = support.loans(40, seed=1).drop(columns=["sex", "decision"])
    new.loc[0, "trade"], new.loc[1, "income"] = "unseen", np.nan
    before, loaded = made[0].decide(new), fairens.load("m.fairens")
    assert loaded.decide(new).equals(before)
    assert pd.concat(loaded.decide(new.iloc[[row]]) for row in range(8)).equals(before[:8])
    shuffled = predict(cli, new.iloc[::-1, ::-1].assign(extra="x"))
    assert list(shuffled) == ["trade", "savings", "income", "extra", "prediction", "score"]
    assert shuffled["prediction"].tolist()[::-1] == before["prediction"].tolist()
    assert ((before["score"] > 0.5) <= (before["prediction"] == "approved")).all()


def test_the_default_closes_the_gap_on_new_rows_and_says_what_it_cost(cli):
    support.loans(4000).to_csv("loans.csv", index=False)
    result = cli(FIT)
    assert "The encoding is one-hot" in result.out
    assert re.search(r"plain \w+ .* [23]\d\.\d \(.* exceeds.*\nparity .* \d\.\d+ \(", result.out)
    decided = predict(cli, support.loans(8000, seed=1), "--explain")
    by_sex = (decided[["score", "score_before_correction"]] > 0.5).groupby(decided["sex"]).mean()
    assert np.ptp(by_sex["score"]) < 0.06 < 0.2 < np.ptp(by_sex["score_before_correction"])
    assert (decided["prediction"] == decided["decision"]).mean() > 0.72
    assert not fairens.load("m.fairens").predictor.holds_rows


def test_a_bound_that_is_not_met_is_saved_and_said_and_exits_1(cli):
    table = support.loans(6000)
    random = np.random.default_rng(0)
    # One score and nothing else: no single cut-off can close the gap.
    points = 1 / (1 + np.exp(-random.normal(np.where(table["sex"] == "male", 1, -1.5), 1.5)))
    decision = np.where(random.random(6000) < points, "approved", "denied")
    table[["sex"]].assign(points=points, decision=decision).to_csv("loans.csv", index=False)
    result = cli(f"{FIT} --score points --cutoff 0.5")
    assert (result.code, "does not meet its bound" in result.out) == (1, True)
    assert "--keep-group" in result.out
    assert fairens.load("m.fairens").description.bound_met is False
    assert cli(f"{FIT} --score points --cutoff 0.5 --keep-group").code == 0


def test_a_corrected_score_refuses_a_blank(cli, loans):
    cli(f"{FIT} --score savings --cutoff 1 --keep-group")
    with pytest.raises(fairens.InputError, match="line 2: the model decides by this score"):
        fairens.load("m.fairens").predict({"savings": None, "sex": "male"})


def test_a_method_that_takes_no_bound_fails_only_one_that_is_stated(cli):
    support.loans(3000).to_csv("loans.csv", index=False)
    unstated, stated = (cli(f"{FIT} --method logistic {each}") for each in ("", "--max-gap 0.05"))
    assert (unstated.code, stated.code) == (0, 1)
    assert "exceeds the bound" in unstated.out
    assert "Training on all 3,000 rows" in stated.err


def test_labels_come_back_in_their_own_words(cli, loans):
    loans.replace({"approved": "3", "denied": "7"}).to_csv("loans.csv", index=False)
    assert cli(f"{FIT.replace('approved', '3')} --method logistic").code == 0
    decided = predict(cli, loans)
    assert ((decided["prediction"] == 3) == (decided["decision"] == "approved")).mean() > 0.8


def test_explain_names_the_neighbours_lines_labels_and_flips(cli, loans):
    loans.assign(note=[f"private remark {n}" for n in range(600)]).to_csv("loans.csv", index=False)
    result = cli(f"{FIT} --method label_flipping --param n_neighbors=3")
    assert "contains the 600 training rows" in result.err
    with ZipFile("m.fairens") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert (b"building" in content, b"private" in content) == (True, False)

    pattern, flips = r"line (\d+): (\w+)(?: \(flipped from (\w+)\))?, weight 1", set()
    for row in predict(cli, loans, "--explain").itertuples():
        cited = re.findall(pattern, row.neighbors)
        assert int(cited[0][0]) == row.Index + 2
        assert [label for _, label, _ in cited].count(row.prediction) >= 2
        for line, label, original in cited:
            assert loans["decision"][int(line) - 2] == (original or label)
            flips |= {line} if original else set()
    assert len(flips) == 12


def test_parity_knn_explains_its_score_by_its_cases(cli, loans):
    cli(f"{FIT} --method parity_knn --param n_neighbors=10")
    for row in predict(cli, loans[:5], "--explain").itertuples():
        values, weights = np.array(
            re.findall(r"value (\S+), weight ([\d.]+)", row.neighbors), float
        ).T
        eta = weights[np.array(re.findall(r"line \d+: (\w+)", row.neighbors)) == "approved"].sum()
        threshold = np.clip(eta - values @ weights / 2, 0.05, 0.95)
        yes, no = eta * (1 - threshold), (1 - eta) * threshold
        assert yes / (yes + no) == pytest.approx(row.score, abs=2e-3)


def test_a_missing_feature_or_kept_group_is_refused_by_name(cli, loans):
    cli(f"{FIT} --keep-group --param estimator=logistic")
    for column in ("sex", "income"):
        loans.drop(columns=column).to_csv("new.csv", index=False)
        result = cli(PREDICT)
        assert (result.code, f"needs column {column!r}" in result.err) == (2, True)


def test_users_columns_are_never_overwritten_or_run_as_formulas(cli, loans):
    loans.rename(columns={"savings": "score"}).replace({"approved": "=1+1"}).to_csv(
        "loans.csv", index=False
    )
    cli(f"{FIT.replace('approved', '=1+1')} --method logistic")
    decided = predict(cli, pd.read_csv("loans.csv"))
    assert decided["score"].equals(loans["savings"])
    assert decided["model_score"].between(0, 1).all()
    assert set(decided["prediction"]) == {"'=1+1", "denied"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"fit {LOANS} --out ./loans.csv", "is an input"),
        ("predict m.fairens loans.csv --out loans.csv", "is an input"),
        (f"compare {LOANS} --out loans.csv", "is an input"),
        (f"{FIT} --method labels", "cannot be saved"),
        (f"{FIT} --method parrity", "did you mean 'parity'"),
        (f"{FIT} --param max_gapp=1", "did you mean 'max_gap'"),
        (f"{FIT} --param max_gap", "NAME=VALUE"),
        (f"{FIT} --method knn --selection-rate 0.1", "parity and retrained take it"),
        (f"{FIT} --method knn --confidence 0.9", "parity and retrained take it"),
        (f"{FIT} --method logistic --score income", "without training another"),
        (f"{FIT} --max-gap 0.1 --max-gap 0.2", "takes one value"),
        (f"{FIT} --criterion odds", "'sd', 'eo'"),
        (f"{FIT} --drop absent", "absent"),
        (f"{FIT} --bands income=a", "rising numbers"),
    ],
)
def test_mistakes_are_refused_and_lose_nothing(cli, loans, line, words):
    before = Path("loans.csv").read_bytes()
    result = cli(line)
    assert (result.code, words in result.err) == (2, True)
    assert re.fullmatch("error: .*\n", result.err)
    assert [path.name for path in Path().iterdir()] == ["loans.csv"]
    assert Path("loans.csv").read_bytes() == before


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_csv("t.csv", sep=";", decimal=",", encoding="utf-16", index=False),
        lambda table: table.to_excel("t.xlsx", startrow=2, index=False),
        lambda table: table.to_parquet("t.parquet"),
        lambda table: table.map(lambda cell: f" {cell} ".upper()).to_csv("t.tsv.gz", sep="\t"),
    ],
)
def test_however_the_table_is_saved_the_model_is_the_same(cli, loans, save):
    cli(f"{FIT} --param estimator=logistic")
    clean = fairens.load("m.fairens").decide(loans)["score"]
    save(loans)
    [path] = Path().glob("t.*")
    assert cli(f"{FIT.replace('loans.csv', path.name)} --param estimator=logistic").code == 0
    assert fairens.load("m.fairens").decide(loans)["score"].equals(clean)


@pytest.mark.parametrize("line", [f"audit {LOANS}", f"compare {LOANS} --splits 1 --jobs 1", FIT])
def test_a_score_that_runs_against_the_label_is_refused_with_advice_that_works(cli, loans, line):
    loans.assign(risk=-loans["income"]).to_csv("loans.csv", index=False)
    line += " --score risk --cutoff -45000"
    result = cli(line)
    assert (result.code, "use --positive denied" in result.err) == (2, True)
    assert cli(f"{line.replace('approved', 'denied')} --favourable approved").code != 2


def test_a_useless_score_is_not_taken_for_a_reversed_one(loans):
    random = np.random.default_rng(0)
    for rows in [30, 100, 600] * 10:
        table = loans[:rows].assign(noise=random.random(rows))
        found = fairens.audit(
            table, score="noise", label="decision", positive="approved", group="sex"
        )
        assert len(found.ranking) == 2


@pytest.mark.parametrize("method", ["parity", "logistic"])
def test_a_value_that_few_people_have_is_never_stored_by_name(cli, loans, method):
    rows = np.arange(len(loans))
    loans.assign(
        email=np.where(rows % 3, "-", [f"secret{row}@example.org" for row in rows]),
        club=np.select([rows < 8, rows < 18, rows % 2 > 0], ["secret", "chess", "golf"], "none"),
        person_id=rows // 2,  # so the eight rows are four people
        sex=np.where(rows < 2, "other", loans["sex"].to_numpy()[rows // 2 * 2]),
    ).to_csv("loans.csv", index=False)
    line = "--label decision --positive approved --group sex --id person_id --keep-group"
    assert "'email' was left out" in cli(f"fit loans.csv {line} --method {method} --out m").err
    cli(f"fit loans.csv {line} --method {method} --use email --out m")
    manifest = zipfile.ZipFile("m").read("fairens.json").decode()
    assert [word in manifest for word in ("secret", "chess", '"other"')] == [False, True, True]


def test_a_monotone_column_never_turns_an_approval_into_a_refusal(cli, loans):
    loans.assign(income=loans["income"].mask(loans.index < 30)).to_csv("loans.csv", index=False)
    line = f"{support.LOANS} --monotone income=+ --monotone Savings=-"
    assert "retrained on loans.csv" in cli(f"fit {line} --out m").out
    model, new = fairens.load("m"), support.loans(500, seed=3)
    with warnings.catch_warnings(action="ignore"):
        scores = model.decide(new)["score"]
        richer = model.decide(new.assign(income=new["income"] + 3000))["score"]
        thriftier = model.decide(new.assign(savings=new["savings"] + 0.3))["score"]
    assert (richer >= scores).all()
    assert (thriftier <= scores).all()
    assert (richer > scores).any()
    assert "--method retrained" in cli(f"compare {line} --splits 2 --jobs 1 --max-gap 0.3").out


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ("income=+ --method parity", "parity cannot obey --monotone"),
        ("income=+ --param estimator=logistic", "retrained cannot obey --monotone"),
        ("income=up", "--monotone income=+ or --monotone income=-"),
        ("trade=+", "'trade' is read as categories"),
        ("sex=+", "'sex' is no feature"),
    ],
)
def test_a_constraint_that_could_not_hold_is_refused(cli, loans, options, refusal):
    assert refusal in " ".join(cli(f"fit {support.LOANS} --out m --monotone {options}").err.split())


def test_an_output_with_a_stray_control_character_can_be_written_again(cli, loans):
    cli(f"fit {support.LOANS} --method logistic --out m")
    loans.assign(note=["a\0b", *[""] * (len(loans) - 1)]).to_csv("new.csv", index=False)
    assert [cli("predict m new.csv --out d.csv").code for _ in range(2)] == [0, 0]
