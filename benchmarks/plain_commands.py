"""python -m benchmarks.plain_commands audit|logit|fit TABLE: the same job with other libraries."""

import pickle
import sys
from pathlib import Path

import pandas as pd

job, table = sys.argv[1], pd.read_csv(sys.argv[2])
y, group, X = table["income"] == ">50K", table["sex"], table.drop(columns=["income", "sex"])
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))

if job == "audit":
    from fairlearn import metrics

    names = ("count", "selection_rate", "true_positive_rate", "false_positive_rate")
    rates = {name: getattr(metrics, name) for name in names}
    print(metrics.MetricFrame(metrics=rates, y_true=y, y_pred=y, sensitive_features=group).by_group)
elif job == "logit":
    from statsmodels.discrete.discrete_model import Logit

    X = pd.get_dummies(X.assign(group=group, intercept=1), drop_first=True, dtype=float)
    print(Logit(y, X).fit(disp=False).get_margeff().summary())
else:
    from benchmarks.plain import fairlearn

    Path("plain.pickle").write_bytes(pickle.dumps(fairlearn(X, y, group)))
