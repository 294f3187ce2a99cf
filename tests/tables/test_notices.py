"""A notice that names an option can also be shown without that advice."""

import copy
import pickle

import pandas as pd
import pytest

from fairens.errors import Notice
from fairens.tables.features import infer_features, read_features
from fairens.tables.formats.reading import read_table
from fairens.tables.roles import favourable_outcome, read_outcome

pytestmark = pytest.mark.usefixtures("command_words")


@pytest.mark.parametrize(
    ("advice", "text"),
    [
        ("", "It is odd."),
        ("If not, say so.", "It is odd. If not, say so."),
        ("; if not, say so.", "It is odd; if not, say so."),
        ("(x keeps it).", "It is odd (x keeps it)."),
    ],
)
def test_a_notice_keeps_its_text_and_its_fact_through_copies(advice, text):
    notice = Notice("It is odd.", advice)
    for each in (
        notice,
        copy.copy(notice),
        copy.deepcopy(notice),
        pickle.loads(pickle.dumps(notice)),
    ):
        assert (each, each.fact) == (text, "It is odd.")


def test_no_fact_about_a_table_names_an_option(tmp_path):
    rows = [
        f"{'ab'[n % 2]},é{n},1.{n % 3}25,0{n % 2 + 1}/02/2024,0{n % 2 + 1}.02.2024,{n % 4}"
        for n in range(40)
    ]
    text = "\n".join(["y,note,amount,slashed,dotted,zip", *rows])
    (path := tmp_path / "t.csv").write_text(text, "cp1252")
    (bare := tmp_path / "bare.csv").write_text("1,5,x\n2,6,y\n3,7,z\n")
    with pd.ExcelWriter(book := tmp_path / "t.xlsx") as writer:
        for title in "ab":
            pd.DataFrame({"x": [1, 2]}).to_excel(writer, sheet_name=title, index=False)
    table = read_table(path)
    columns, notices = infer_features(table, exclude=["y"])
    notices += [*table.notices, *read_features(table, columns)[1]]
    notices += [*read_table(bare).notices, *read_table(book).notices]
    notices.append(favourable_outcome(None, read_outcome(table, "y", "a"))[1])
    facts = [notice.fact for notice in notices if "--" in notice]
    assert len(facts) == 9
    assert all("--" not in fact and fact[-1] == "." and ";" not in fact for fact in facts)
