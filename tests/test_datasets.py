import http.server
import threading
from functools import partial
from hashlib import sha256
from importlib import resources

import pandas as pd
import pytest

import fairens
from fairens.datasets import bundled
from fairens.errors import DataUnavailableError


@pytest.mark.parametrize(
    ("name", "shape", "positives", "high_size", "rates"),
    [
        ("crime", (1993, 98), 289, 244, (0.5779, 0.0846)),
        ("credit", (20000, 22), 4577, 3268, (0.2546, 0.2238)),
        ("compas", (4743, 7), 3968, 997, (0.9017, 0.8193)),
        ("uci_cc", (30000, 22), 23364, 18112, (0.7922, 0.7583)),
        ("census", (48842, 13), 11687, 32650, (0.3038, 0.1093)),
        ("exemplar", (37607, 15), 9402, 25246, (0.2949, 0.1583)),
        ("compas_two_year", (5278, 7), 1514 + 1281, 2103, (0.6091, 0.4769)),
        ("german", (1000, 19), 110 + 590, 810, (0.7284, 0.5789)),
    ],
)
def test_counts(name, shape, positives, high_size, rates, no_download):
    try:
        dataset = fairens.load_dataset(name)
    except DataUnavailableError:
        pytest.skip("left out exemplar: put large_exemplar.csv in the folder named by FAIRENS_DATA")
    by_group = dataset.labels.groupby(dataset.all_groups.codes).agg(["mean", "size"])
    by_group = by_group.sort_values("mean", ascending=False)
    assert (dataset.features.shape, dataset.labels.sum()) == (shape, positives)
    assert (by_group["size"].iloc[0], tuple(by_group["mean"].round(4))) == (high_size, rates)
    assert not set(pd.DataFrame(dataset.groups)) & set(dataset.features)


def test_every_shipped_file_is_credited_beside_it():
    folder = resources.files("fairens.datasets") / "files"
    _, *credits = (folder / "NOTICE.md").read_text("utf-8").split("\n## ")
    shipped = {file.name for file in folder.iterdir()} - {"NOTICE.md"}
    assert {credit.partition("\n")[0] for credit in credits} == shipped
    assert all(f"**{part}:**" in each for each in credits for part in ("Work", "Source", "Licence"))


def test_leaking_columns_are_features_only_on_request():
    for name, column in [("compas", "event"), ("crime", "ViolentCrimesPerPop")]:
        assert column not in fairens.load_dataset(name).features
        assert column in fairens.load_dataset(name, leak=True).features


@pytest.fixture
def served(monkeypatch, tmp_path):
    """A small stand-in for the Exemplar file on a loopback server, and an empty cache."""
    content = b",Income,Label,age\n0,5,0,0\n1,7,1,1\n"
    (tmp_path / "source.csv").write_bytes(content)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.delenv("FAIRENS_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(bundled, "URL", f"http://127.0.0.1:{server.server_port}/source.csv")
        monkeypatch.setattr(bundled, "SHA256", sha256(content).hexdigest())
        monkeypatch.setattr(bundled.pooch, "os_cache", lambda name: tmp_path / "cache")
        yield tmp_path / "source.csv"
        server.shutdown()


def test_exemplar_is_downloaded_once(served):
    assert bundled.exemplar().features.to_dict("list") == {"Income": [5, 7]}
    served.unlink()
    assert bundled.exemplar().labels.tolist() == [False, True]


def test_exemplar_with_the_wrong_checksum_is_refused(served, monkeypatch):
    served.write_text("tampered")
    with pytest.raises(DataUnavailableError):
        bundled.exemplar()
    served.rename(served.with_name(bundled.FILE_NAME))
    monkeypatch.setenv("FAIRENS_DATA", str(served.parent))
    with pytest.raises(fairens.InputError, match="wrong checksum"):
        bundled.exemplar()


def test_without_exemplar_run_says_what_to_fetch_or_goes_on(served, cli):
    served.unlink()
    refused = cli("run exemplar")
    assert refused.code == 2
    assert all(word in refused.err for word in (bundled.URL, "FAIRENS_DATA"))
    served.with_name("small.yaml").write_text("dataset: crime\nmethod: logistic")
    finished = cli("run exemplar small.yaml --splits 1 --skip-unavailable")
    assert (finished.code, "Left out exemplar" in finished.err) == (0, True)
    assert "logistic" in finished.out
