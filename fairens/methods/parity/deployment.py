"""What the saved rule does, which is not always what the folds' models did on their held-out rows.

The saved model is the mean of the folds' models. Where many rows score alike, those can each
decide a block of ties differently, while their mean must decide it one way.
"""

import numpy as np

from fairens.fairness.groups import Floats, Indices
from fairens.methods.parity.held_out import HeldOut
from fairens.methods.parity.program import Program
from fairens.methods.parity.rule import Rule


def deployed_rates(program: Program, data: HeldOut, rule: Rule, saved: Rule) -> Floats:
    """The saved rule's rates on the training rows, less what it owes to having seen them.

    Seeing a row can move a rate at most as far as it does for a single fold's model.
    """
    if data.folds is None:
        return program.rates(saved.decide(data.scores))
    unseen = program.rates(rule.decide(data.folds.unseen))
    seen = np.mean([program.rates(rule.decide(scores)) for scores in data.folds.seen], axis=0)
    own = program.rates(saved.decide(data.folds.mean))
    return unseen + own - own.clip(np.minimum(unseen, seen), np.maximum(unseen, seen))


def contradicts(program: Program, decisions: Indices, shift: Floats) -> bool:
    """Whether shifting the rates so moves any bounded gap by more than its standard error."""
    variances = program.variances(program.rates(decisions))
    return bool((abs(program.matrix @ shift) > np.sqrt(program.matrix**2 @ variances)).any())
