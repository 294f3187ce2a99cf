"""Fair classification: estimators, metrics and an experiment runner."""

# Names load on first use: scikit-learn takes a second to import, and `--help` needs none of it.
lazy from fairens import metrics
lazy from fairens.auditing.audit import Audit, audit
lazy from fairens.datasets.dataset import Dataset, load_dataset
lazy from fairens.errors import FairnessWarning, InputError, InputWarning
lazy from fairens.experiment.job import run
lazy from fairens.experiment.results import Results
lazy from fairens.methods.boosting.classifier import SituationBoostClassifier
lazy from fairens.methods.case_based.classifier import CaseBasedClassifier
lazy from fairens.methods.case_based.fairret import FairRetClassifier
lazy from fairens.methods.parity.classifier import ParityClassifier
lazy from fairens.methods.parity.knn import ParityNeighborsClassifier
lazy from fairens.methods.parity.retrained import RetrainedClassifier
lazy from fairens.methods.parity.score import ScoreClassifier
lazy from fairens.methods.prejudice_remover import PrejudiceRemoverClassifier
lazy from fairens.metrics import eo_scorer, sd_scorer
lazy from fairens.serving.model import Model
lazy from fairens.serving.model_file import load
lazy from fairens.serving.saving import save
lazy from fairens.training.alternatives.of_estimator import Alternatives, alternatives

__version__ = "0.3.0"
__all__ = [
    "Alternatives",
    "Audit",
    "CaseBasedClassifier",
    "Dataset",
    "FairRetClassifier",
    "FairnessWarning",
    "InputError",
    "InputWarning",
    "Model",
    "ParityClassifier",
    "ParityNeighborsClassifier",
    "PrejudiceRemoverClassifier",
    "Results",
    "RetrainedClassifier",
    "ScoreClassifier",
    "SituationBoostClassifier",
    "alternatives",
    "audit",
    "eo_scorer",
    "load",
    "load_dataset",
    "metrics",
    "run",
    "save",
    "sd_scorer",
]
