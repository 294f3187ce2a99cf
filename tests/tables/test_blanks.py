"""Words for a blank, in one column or in all, and the advice that each interface gets."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

import fairens
from fairens.errors import InputError
from fairens.tables.formats import delimited
from fairens.tables.formats.reading import read_batches, read_table
from fairens.tables.options import FileOptions
from support import LOANS

MORTGAGES = pd.DataFrame({"action": [1, 1, 3, 4, 5] * 40, "race": sorted([2, 3, 4, 5] * 50)})
AUDIT = "audit t.csv --prediction action --positive 1 --negative 3 --group race --json"


def blanks(frame, blank):
    table = read_table(frame, FileOptions(blank=blank))
    return [int(table.cells(name).categories().isna().sum()) for name in frame]


def test_the_advised_form_harms_no_other_column(cli):
    MORTGAGES.to_csv("t.csv", index=False)
    advice = cli(AUDIT).err.partition("as with ")[2].strip()
    assert advice == "--blank action=4 --blank action=5"
    groups = json.loads(cli(f"{AUDIT} {advice}").out)["attributes"][0]["groups"]
    assert {group["group"]: group["count"] for group in groups} == dict.fromkeys("2345", 30)


def test_a_bare_word_names_the_columns_that_it_changed(cli, monkeypatch):
    MORTGAGES.to_csv("t.csv", index=False)
    notice = "'5' was read as a blank in columns 'action', 'race'."
    assert f"{notice} For one column alone, use --blank action=5" in (
        cli(f"{AUDIT} --blank action=4 --blank 5").err
    )
    monkeypatch.setattr(delimited, "BLOCK", 100), monkeypatch.setattr(delimited, "TAIL", 100)
    batches = list(read_batches(Path("t.csv"), FileOptions(blank=5)))
    assert len(batches) > 1
    assert [each.fact for batch in batches for each in batch.notices] == [notice]


@pytest.mark.parametrize("blank", [{"Action": [4, 5.0]}, ["action=4", " ACTION =05"]])
def test_python_takes_a_mapping_or_pairs(blank):
    assert blanks(MORTGAGES, blank) == [80, 0]


def test_a_name_or_a_word_may_hold_an_equals_sign():
    frame = pd.DataFrame({"a": ["<=0", "x"], "a=b": ["<=0", "x"]})
    assert blanks(frame, "<=0") == [1, 1]
    assert blanks(frame, "a=<=0") == [1, 0]
    assert blanks(frame, "a=b=x") == [0, 1]


def test_the_column_must_exist_but_need_not_be_used(cli):
    MORTGAGES.assign(note="x").to_csv("t.csv", index=False)
    assert "unknown column 'acton'; did you mean 'action'?" in cli(f"{AUDIT} --blank acton=4").err
    assert cli(f"{AUDIT} --negative 4 --negative 5 --blank note=x").code == 0


def test_a_model_keeps_each_columns_words_and_advises_its_caller(cli, loans):
    loans.astype({"income": object}).replace({"income": {40_000: "Waived"}}).assign(
        savings=loans["savings"].mask(loans.index < 9, -9)
    ).to_csv("loans.csv", index=False)
    cli(f"fit {LOANS} --method logistic --blank income=Waived --blank savings=-9 --out m")
    model = fairens.load("m")
    assert [column.blank for column in model.columns] == [("Waived",), ("-9",), ()]
    row = {"income": 41_000, "savings": None, "trade": "care"}
    assert model.decide(row | {"savings": -9}).equals(model.decide(row))

    row["savings"] = "Waived"
    with pytest.raises(InputError, match=r"or use None if that means a blank$"):
        model.predict(row)
    pd.DataFrame([row]).to_csv("new.csv", index=False)
    assert "use --blank savings=Waived if" in cli("predict m new.csv --out d.csv").err
    assert cli("predict m new.csv --out d.csv --blank savings=Waived").code == 0


def test_python_and_a_config_get_advice_that_they_can_paste(cli, loans):
    table = loans.assign(income=["Exempt", *loans["income"][1:]])
    with pytest.raises(InputError, match=re.escape("use blank=['income=Exempt'] if")):
        fairens.audit(table, score="income", group="sex")

    table.to_csv("loans.csv", index=False)

    def run(keys):
        roles = "path: loans.csv, label: decision, positive: approved, group: sex"
        Path("c.yaml").write_text(f"dataset: {{{roles}, {keys}}}\nmethod: logistic")
        return cli("run c.yaml --splits 1 --jobs 1")

    advice = re.search("use `(.*?)`", run("").err)[1]
    assert advice == 'blank: ["income=Exempt"]'
    assert run(advice).code == run("blank: {income: Exempt}").code == 0
