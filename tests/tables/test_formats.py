"""Each format as its specification defines it."""

import pytest

from fairens.errors import InputError
from fairens.tables.formats.reading import read_table

pytestmark = pytest.mark.usefixtures("command_words")


def arff(folder, rows):
    head = "@RELATION r\n@ATTRIBUTE 'the score' INTEGER % a note\n@attribute g{m,'f, x'}\n@data\n"
    (path := folder / "t.arff").write_text(head + rows)
    return read_table(path)


def test_arff_values_are_read_as_written(tmp_path):
    rows = "0.9,m\n% a comment\n1.234 , 'f, x' % another\n?,'?'\n{1 'it\\'s'}\n{0 7}\n"
    table = arff(tmp_path, rows)
    assert table.frame["g"].to_dict() == {5: "m", 7: "f, x", 8: "?", 9: "it's", 10: "m"}
    numbers = table.cells("the score").numbers().values
    assert numbers == pytest.approx([0.9, 1.234, float("nan"), 0, 7], nan_ok=True)
    assert arff(tmp_path, f"{10**17 + 1},m\n?,m\n").frame.iloc[0, 0] == 10**17 + 1


def test_a_slip_in_an_arff_row_is_named(tmp_path):
    with pytest.raises(InputError, match="line 6 has 3 values"):
        arff(tmp_path, "1,m\n1,5,m\n")
    with pytest.raises(InputError, match="line 6: '1O' is not a number"):
        arff(tmp_path, "1,m\n1O,m\n").cells("the score").numbers()
