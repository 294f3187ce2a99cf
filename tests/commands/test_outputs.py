"""What an output may replace, and what a stopped command leaves."""

from pathlib import Path

from support import LOANS

FIT = f"fit {LOANS} --method logistic"


def test_an_output_replaces_only_its_own_kind(cli, loans):
    writers = {"m": FIT} | dict.fromkeys(
        ["d.csv", "d.csv.gz", "d.xlsx", "d.parquet"], "predict m loans.csv"
    )
    for name, line in writers.items():
        Path(name).touch()  # as mktemp leaves it
        assert [cli(f"{line} --out {name}").code for _ in range(2)] == [0, 0]
    contents = {name: Path(name).read_bytes() for name in writers}
    for name, line in [*writers.items(), ("d.csv", "export compas")]:
        for other in (content for own, content in contents.items() if own != name):
            Path(name).write_bytes(other)
            result = cli(f"{line} --out {name}")
            assert (result.code, f"{name} exists and is not a" in result.err) == (2, True)
            assert Path(name).read_bytes() == other
        Path(name).write_bytes(contents[name])
