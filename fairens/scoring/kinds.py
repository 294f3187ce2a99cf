"""What a model file may hold, under the names that it uses. A released name never changes."""

from fairens.scoring import cases, correction, ensembles, linear, nodes, predictor, score, trees

KINDS: dict[str, type] = {
    "case_mean": cases.CaseMean,
    "case_vote": cases.CaseVote,
    "constant": predictor.Constant,
    "correction": correction.Correction,
    "linear": linear.Linear,
    "lookup": correction.Lookup,
    "mean": ensembles.Mean,
    "nodes": nodes.Nodes,
    "score": score.Score,
    "soft_vote": ensembles.SoftVote,
    "term": correction.Term,
    "trees": trees.Trees,
    "view": ensembles.View,
    "vote": ensembles.Vote,
}
