from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairens import InputError
from fairens.experiment.config.located_yaml import read_yaml, to_yaml
from fairens.experiment.config.schema import bundled_configs, read_config, read_config_file
from fairens.experiment.method_spec import MethodSpec, combinations
from fairens.experiment.plan import make_study


def plan(text):
    return make_study(read_yaml(text, "study.yaml"), "study", None).plans[0]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("dataset: crim\nmethod: knn", 1, "did you mean 'crime'"),
        ("dataset: {name: crime,\n  leek: true}\nmethod: knn", 2, "did you mean 'leak'"),
        ("dataset: crime\nmethds: [knn]", 2, "did you mean 'methods'"),
        ("dataset: crime\nmethods: [knn]\nsed: 1", 3, "did you mean 'seed'"),
        ("dataset: crime\nmethods:\n- knn\n- logistc", 4, "did you mean 'logistic'"),
        ("dataset: crime\nmethods:\n- method: knn\n  parms: {}", 4, "did you mean 'params'"),
        ("dataset: crime\nmethod: knn\ngrid:\n  n_neighbours: [3]", 4, "mean 'n_neighbors'"),
        ("dataset: crime\nmethod: knn\ngrid: {n_neighbors: [3, 0]}", 3, "cannot be 0"),
        ("dataset: crime\nmethod: knn\ngrid: {n_neighbors: [3, 3]}", 3, "a value twice"),
        ("dataset: crime\nmethod: knn\ngrid: {n_neighbors: 3}", 3, "valid list"),
        ("dataset: crime\nmethod: knn\nparams: {lam: 0}\ngrid: {lam: [1]}", 4, "only one of"),
        ("dataset: crime\nmethod: knn\nparams: {pos_label: 0}", 3, "the dataset's to state"),
        ("dataset: crime\nmethod: situation_boost\nparams: {update: steerd}", 3, "'steered'"),
        ("dataset: crime\nmethod: parity\nparams: {estimator: logistik}", 3, "'logistic'"),
        ("dataset: crime\nmethod: bagging\nparams: {estimator: parity}", 3, "needs no groups"),
        (
            "method: bagging\nparams: {estimator: mlp}\ndataset: crime\ngrid: {estimator__a: [1]}",
            4,
            "'alpha'",
        ),
        ("dataset: crime\nmethod: reweighing\ngrid: {estimator__C: [1]}", 1, "name one under"),
        ("dataset: crime\nmethod: knn\nselect: {}", 3, "values of `tune`"),
        ("dataset: crime\nmethod: knn\nselect: {maximise: acuracy}", 3, "'accuracy'"),
        ("dataset: crime\nmethod: knn\nselect: {subject_to: {ds: 0.1}}", 3, "'ds'"),
        ("dataset: crime\nmethod: knn\nselect: {subject_to: {sd: 5}}", 3, "from 0 to 1"),
        ("dataset: crime\nmethod: knn\nreference: kn", 3, "'knn'"),
        ("dataset: crime\nmethod: knn\nleaderboard: {criterion: [sd, e0]}", 3, "'eo'"),
        ("dataset: crime\nmethod: knn\ntune: {lam: [0, 1]}", 3, "needs validation rows"),
        ("dataset: crime\nmethod: knn\nmethod: knn", 3, "repeated from line 2"),
        ("dataset: crime\nmethods:\n- knn\n- knn", 4, "two rows have the label 'knn'"),
        ("dataset: crime\nmethod: knn\nlabel: Constant", 3, "the label 'Constant'"),
        ("dataset: crime\nmethods: [knn]\ngrid: {}", 3, "belongs in an entry"),
        ("dataset: crime\nmethod: knn\nsplits: {test: 20}", 3, "less than 1"),
        ("dataset: crime\nmethod: knn\nsplits: {test: 0.6, validation: 0.5}", 3, "0 training"),
        ("dataset: crime\nmethod: knn\nencoding: one-hot", 3, "did you mean 'onehot'"),
        ("method: knn\ndataset: {path: a.csv, label: y, group: g}", 2, "'positive' is missing"),
        ("dataset: crime\nmethods: [knn\nseed: 1", 3, "not valid YAML"),
        ("dataset: crime\nmethod: !!python/object/apply:os.getcwd []", 2, "data only"),
        ("method: knn\ndatasets:\n- crime\n- crim", 4, "did you mean 'crime'"),
        ("method: knn\ndatasets:\n- crime\n- crime", 4, "two datasets are called"),
        ("method: knn\ndataset: crime\ndatasets: [crime]", 3, "`dataset` or `datasets`"),
        ("method: knn\ndataset: crime\nsplits: {folds: 5, test: 0.1}", 3, "drop `test`"),
        ("method: knn\ndataset: crime\nsplits: {test: a.csv}", 3, "beside `path`"),
        ("method: knn\ndataset: crime\nmetrics: [f1]", 3, "unknown metric"),
        ("method: knn\ndataset: crime\n<<: 3", 3, "takes a mapping"),
        ("dataset: crime\nmethod: os.system", 2, "unknown method"),
    ],
)
def test_a_slip_is_refused_with_its_file_and_line(text, line, words):
    with pytest.raises(InputError) as refusal:
        plan(text)
    assert str(refusal.value).startswith(f"study.yaml, line {line}: ")
    assert words in str(refusal.value)


def test_numbers_and_words_are_read_as_people_mean_them():
    data = read_yaml("[2e-2, 010, yes, no, 'true', True, ~, 1.]", "").data
    assert data == [0.02, 10, "yes", "no", "true", True, None, 1.0]
    merged = read_yaml("a: &a {k: 1, m: 2}\nb: &b {k: 3, n: 4}\nc: {<<: [*a, *b], m: 5}", "")
    assert merged.data["c"] == {"k": 1, "m": 5, "n": 4}
    assert read_yaml("a: &x {k: 1, m: 2}\nb: {<<: *x, m: 3}", "").data["b"] == {"k": 1, "m": 3}


def test_a_config_saved_on_windows_reads_the_same(tmp_path):
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        (tmp_path / "c.yaml").write_bytes("dataset: crime\r\nlabel: Größe\r\n".encode(encoding))
        assert read_config_file(tmp_path / "c.yaml").data == {"dataset": "crime", "label": "Größe"}


def test_the_rows_are_the_constant_and_each_grid_point():
    rows = plan("dataset: crime\nmethod: knn\ngrid: {n_neighbors: [3, 5], lam: [2e-2]}").rows
    names = ["Constant", "knn (n_neighbors=3, lam=0.02)", "knn (n_neighbors=5, lam=0.02)"]
    assert [row.name for row in rows] == names


def test_every_config_is_checked_before_any_runs(cli):
    Path("bad.yaml").write_text("dataset: crime\nmethod: knm")
    result = cli("run crime bad.yaml")
    assert (result.code, result.out, Path("results").exists()) == (2, "", False)
    assert result.err == "error: bad.yaml, line 2: unknown method 'knm'; did you mean 'knn'?\n"


def test_bundled_configs_are_valid_and_uniquely_named():
    configs = bundled_configs()
    assert len(configs) == len(list(configs["crime"].parent.rglob("*.yaml")))
    for path in configs.values():
        config = read_config(read_config_file(path))
        for entry in config.methods:
            for point in combinations(entry.grid | entry.tune):
                assert hasattr(MethodSpec(entry.method, entry.params | point).build(), "fit")


WORDS = "dataset crime name path method methods knn parity params grid tune estimator splits test"
words = st.sampled_from([*WORDS.split(), "n_neighbors", "label", "2e-2", "true", "", "a: b"])
values = st.recursive(
    words | st.integers(-1, 3) | st.floats(-1, 2) | st.none() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=200)
@given(st.dictionaries(words, values, max_size=2), values)
def test_any_config_gives_a_plan_or_one_clear_error(changes, learner):
    config = {"dataset": "compas", "method": "parity", "params": {"estimator": learner}} | changes
    assert read_yaml(to_yaml(config), "").data == config
    with suppress(InputError):
        assert plan(to_yaml(config)).rows


@given(st.text(st.sampled_from(list("a:- \n\t[]{}&*!|>'\"#,?%1\0é")), max_size=30))
def test_any_text_is_refused_clearly(text):
    with pytest.raises(InputError, match=r"^study\.yaml"):
        plan(text)
