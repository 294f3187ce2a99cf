"""Saved models: a skops archive, with one more member that says what made it.

Loading builds only the types listed here and runs nothing from the file.
"""

import json
import warnings
from copy import copy
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import sklearn
import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

import fairens
from fairens.datasets.encoding import Encoder, Feature
from fairens.errors import InputError, listing
from fairens.tables import Column
from fairens.workflows.model import Model
from fairens.workflows.trusted import ESTIMATORS, PARTS, check_structure, type_name

FORMAT = 1
ABOUT = "fairens.json"
MAX_BYTES = 4_000_000_000
PROBES = 16


def check_savable(estimator: Any, method: str) -> None:
    learners = [each for each in estimator.get_params().values() if hasattr(each, "fit")]
    for each in (estimator, *learners):
        if type_name(each) not in ESTIMATORS:
            raise InputError(
                f"{method} cannot be saved: a model file may not hold a {type(each).__name__}"
            )


def model_bytes(model: Model) -> bytes:
    estimator = copy(model.estimator)
    vars(estimator).pop("calibration_", None)  # training rows' scores, labels and groups
    stored = {"estimator": estimator, "case_lines": model.case_lines}
    archive = BytesIO(skops.io.dumps(stored, compression=ZIP_DEFLATED, compresslevel=1))

    # Made-up rows with their scores: a later scikit-learn must agree on them.
    probes = np.random.default_rng(0).normal(size=(PROBES, model.encoder.width)).round(2)
    probes *= np.linspace(0.25, 3, PROBES)[:, None]
    about = {
        "format": FORMAT,
        "fairens": fairens.__version__,
        "scikit-learn": sklearn.__version__,
        "outcomes": model.outcomes,
        "columns": list(map(asdict, model.columns)),
        "encoding": list(map(asdict, model.encoder.features)),
        "probes": {"rows": probes.tolist(), "scores": model.scores(probes).tolist()},
    }
    with ZipFile(archive, "a", ZIP_DEFLATED) as members:
        members.writestr(ABOUT, json.dumps(about))
    return archive.getvalue()


def load(path: str | Path) -> Model:
    """Open a model that `fairens fit` saved."""
    about = _read_about(Path(path))
    try:
        with warnings.catch_warnings(action="ignore"):  # the probes judge a change of version
            return _read_model(Path(path), about)
    except InputError:
        raise
    except Exception as error:  # a damaged archive can fail in any way
        raise InputError(f"{path} {_diagnosis(about, 'is damaged')}") from error


def _read_about(path: Path) -> dict[str, Any]:
    try:
        with ZipFile(path) as members:
            if sum(member.file_size for member in members.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than {MAX_BYTES / 1e9:.0f} GB")
            about = json.loads(members.read(ABOUT))
        newer = about["format"] > FORMAT
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:
        raise InputError(f"{path} is damaged, or is not a fairens model") from error
    if newer:
        raise InputError(f"{path} has a newer format; install fairens {about.get('fairens')}")
    return about


def _read_model(path: Path, about: dict[str, Any]) -> Model:
    content, trusted = path.read_bytes(), [*ESTIMATORS, *PARTS]
    try:
        stored = skops.io.loads(content, trusted=trusted)
    except UntrustedTypesFoundException:
        strangers = set(skops.io.get_untrusted_types(data=content)) - set(trusted)
        trouble = f"holds types that fairens does not trust ({listing(sorted(strangers))})"
        raise InputError(f"{path} {_diagnosis(about, trouble)}") from None
    model = Model(
        tuple(Column(**fields) for fields in about["columns"]),
        Encoder([Feature(**fields) for fields in about["encoding"]]),
        stored["estimator"],
        tuple(about["outcomes"]),
        stored["case_lines"],
    )
    probes = np.array(about["probes"]["rows"])
    check_structure(model.estimator, probes.shape[1])
    np.testing.assert_allclose(model.scores(probes), about["probes"]["scores"], rtol=0, atol=1e-8)
    return model


def _diagnosis(about: dict[str, Any], trouble: str) -> str:
    saved = about.get("scikit-learn")
    if saved == sklearn.__version__:
        return f"{trouble}; fit the model again"
    return (
        f"does not load, or predicts differently, under scikit-learn {sklearn.__version__}; "
        f"install scikit-learn=={saved}, which saved it"
    )
