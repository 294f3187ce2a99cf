"""Fair classification: estimators, metrics and an experiment runner."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# Names load on first use: scikit-learn takes a second to import, and `--help` needs none of it.
_HOMES = {
    "Audit": "fairens.auditing.result",
    "CaseBasedClassifier": "fairens.methods.case_based.classifier",
    "Dataset": "fairens.datasets.dataset",
    "FairRetClassifier": "fairens.methods.case_based.fairret",
    "FairnessWarning": "fairens.errors",
    "InputError": "fairens.errors",
    "InputWarning": "fairens.errors",
    "Model": "fairens.serving.model",
    "ParityClassifier": "fairens.methods.parity",
    "ParityNeighborsClassifier": "fairens.methods.parity.neighbors",
    "PrejudiceRemoverClassifier": "fairens.methods.prejudice_remover",
    "Results": "fairens.reporting.results",
    "ScoreClassifier": "fairens.methods.parity.score",
    "SituationBoostClassifier": "fairens.methods.boosting.classifier",
    "audit": "fairens.workflows.audit",
    "eo_scorer": "fairens.scorers",
    "load": "fairens.serving.model_file",
    "load_dataset": "fairens.datasets.catalogue",
    "run": "fairens.workflows.run",
    "sd_scorer": "fairens.scorers",
}
__all__ = [*_HOMES, "metrics"]

if TYPE_CHECKING:
    from fairens import metrics as metrics
    from fairens.auditing.result import Audit as Audit
    from fairens.datasets.catalogue import load_dataset as load_dataset
    from fairens.datasets.dataset import Dataset as Dataset
    from fairens.errors import FairnessWarning as FairnessWarning
    from fairens.errors import InputError as InputError
    from fairens.errors import InputWarning as InputWarning
    from fairens.methods.boosting.classifier import (
        SituationBoostClassifier as SituationBoostClassifier,
    )
    from fairens.methods.case_based.classifier import CaseBasedClassifier as CaseBasedClassifier
    from fairens.methods.case_based.fairret import FairRetClassifier as FairRetClassifier
    from fairens.methods.parity import ParityClassifier as ParityClassifier
    from fairens.methods.parity.neighbors import (
        ParityNeighborsClassifier as ParityNeighborsClassifier,
    )
    from fairens.methods.parity.score import ScoreClassifier as ScoreClassifier
    from fairens.methods.prejudice_remover import (
        PrejudiceRemoverClassifier as PrejudiceRemoverClassifier,
    )
    from fairens.reporting.results import Results as Results
    from fairens.scorers import eo_scorer as eo_scorer
    from fairens.scorers import sd_scorer as sd_scorer
    from fairens.serving.model import Model as Model
    from fairens.serving.model_file import load as load
    from fairens.workflows.audit import audit as audit
    from fairens.workflows.run import run as run


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("fairens.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'fairens' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
