description: The three interventions of Mitra et al., alone and in sequence.
dataset: census
splits: {count: 50, test: 0.2, validation: 0.1}
encoding: ordinal
methods:
  - {method: knn, label: Base}
  - method: knn
    label: LF
    params: {interventions: [label_flipping]}
  - method: knn
    label: CW
    params: {interventions: [case_weighting]}
  - method: knn
    label: WA
    params: {interventions: [weighted_adaptation]}
  - method: knn
    label: LF+CW
    params: {interventions: [label_flipping, case_weighting]}
  - method: knn
    label: LF+WA
    params: {interventions: [label_flipping, weighted_adaptation]}
  - method: knn
    label: CW+WA
    params: {interventions: [case_weighting, weighted_adaptation]}
  - method: knn
    label: WA+LF
    params: {interventions: [weighted_adaptation, label_flipping]}
  - method: knn
    label: CW+LF
    params: {interventions: [case_weighting, label_flipping]}
  - method: knn
    label: LF+CW+WA
    params: {interventions: [label_flipping, case_weighting, weighted_adaptation]}
  - method: knn
    label: CW+WA+LF
    params: {interventions: [case_weighting, weighted_adaptation, label_flipping]}
