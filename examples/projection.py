from scipy.linalg import null_space
from sklearn.linear_model import LogisticRegression


class Projection:
    base_learner = "logistic"

    def fit(self, X, y, sensitive_features):
        means = [X[sensitive_features == each].mean(axis=0) for each in set(sensitive_features)]
        self.basis_ = null_space(means[1:] - means[0])  # where the groups' means agree
        self.model_ = LogisticRegression(max_iter=1000).fit(X @ self.basis_, y)
        return self

    def predict(self, X):
        return self.model_.predict(X @ self.basis_)
