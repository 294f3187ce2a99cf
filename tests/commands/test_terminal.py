import pytest

from fairens.cli import terminal
from fairens.document.blocks import Grid

FIGURES = ["0.009 ± 0.002", "0.303 ± 0.027", "0.827 ± 0.006", "0.006"]
HEADER = ["method", "SD", "EO", "accuracy", "noise floor", "notes"]


@pytest.mark.parametrize("width", [60, 80, 160])
def test_a_narrow_terminal_loses_no_figure_or_note(monkeypatch, capsys, width):
    monkeypatch.setattr(terminal, "PIPED_WIDTH", width)
    row = ["Parity (max_gap=0.02)", *FIGURES, "bound not met in 2 of 2 splits"]
    terminal.show_blocks([Grid(HEADER, [row], range(1, 5), notes=True)])
    shown = capsys.readouterr().out
    assert [cell for cell in row if cell not in shown] == []
