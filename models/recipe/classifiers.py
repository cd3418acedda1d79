"""Fit a model's classifiers, by logistic regression on the output of `cases`, and write them into its folder.

Those for which there are no cases stay as they are.
"""

import argparse
import collections
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgestt.decoding.settings import DEFAULT_MATCH_CONFIDENCE
from edgestt.families import parts
from edgestt.families.classifiers import BIAS, CLASSIFIERS, VERSION
from edgestt.output.console import table

# A probability rests on how common each kind of case is taken to be. In use, near misses are rarer than `cases` makes
# them, and a board hears more noise than speech.
_WEIGHTS = {
    "sentence, near miss": 0.2,
    "word, near miss": 0.15,
    "command, near miss": 0.15,
    "choices, near miss": 0.05,
    "other speech": 8.0,
    "conversation": 10.0,  # Its features go much together, so the ridge must count for less.
    "noun": 5.0,  # A word that is lost is worse than a mark that is spelled out.
    "noun, renamed": 5.0,
}
_RIDGE = 1.0
_NEWTON_STEPS = 25
_FOLDS = 5


@dataclass(frozen=True)
class Cases:
    """`features` are [case, feature], in the order of the `names`."""

    names: list[str]
    features: np.ndarray
    kinds: np.ndarray
    answers: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return np.array([_WEIGHTS.get(kind, 1.0) for kind in self.kinds])


def read_cases(paths: list[Path]) -> dict[str, Cases]:
    by_classifier = collections.defaultdict(list)
    for path in paths:
        for case in map(json.loads, path.read_text().splitlines()):
            by_classifier[case["classifier"]].append(case)
    read = {}
    for name, cases in sorted(by_classifier.items()):
        names = list(cases[0]["features"])
        features = np.array([[1, *(case["features"][each] for each in names)] for case in cases])
        kinds, answers = (np.array([case[field] for case in cases]) for field in ("kind", "answer"))
        read[name] = Cases([BIAS, *names], features, kinds, answers)
    return read


def _probabilities(features: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(features @ coefficients / 2))


def fitted(features: np.ndarray, answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    coefficients, ridge = np.zeros(features.shape[1]), np.diag([0.0, *[_RIDGE] * (features.shape[1] - 1)])
    for _ in range(_NEWTON_STEPS):
        probabilities = _probabilities(features, coefficients)
        gradient = features.T @ (weights * (probabilities - answers)) + ridge @ coefficients
        curvature = (features.T * (weights * probabilities * (1 - probabilities))) @ features + ridge
        coefficients -= np.linalg.solve(curvature, gradient)
    return coefficients


def cross_validated(cases: Cases) -> np.ndarray:
    """Each case's probability, from a fit without it and the other cases of its clip, which stand beside it."""
    probabilities, weights = np.empty(len(cases.answers)), cases.weights
    folds = np.arange(len(cases.answers)) // 50 % _FOLDS
    for fold in range(_FOLDS):
        coefficients = fitted(cases.features[folds != fold], cases.answers[folds != fold], weights[folds != fold])
        probabilities[folds == fold] = _probabilities(cases.features[folds == fold], coefficients)
    return probabilities


def report(cases: Cases, threshold: float) -> str:
    accepted, rows = cross_validated(cases) >= threshold, [["kind", "right", "accepted", "wrong", "accepted"]]
    for kind in sorted(set(cases.kinds)):
        right, wrong = (accepted[(cases.kinds == kind) & (cases.answers == answer)] for answer in (True, False))
        rows.append(
            [
                kind,
                *(
                    text
                    for each in (right, wrong)
                    for text in (str(len(each)), f"{each.sum() / max(1, len(each)):.1%}")
                ),
            ]
        )
    return table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the model folder")
    parser.add_argument("cases", type=Path, nargs="+")
    args = parser.parse_args()

    path = args.folder / CLASSIFIERS
    classifiers = json.loads(path.read_bytes()) if path.exists() else {}
    for name, cases in read_cases(args.cases).items():
        coefficients = fitted(cases.features, cases.answers, cases.weights)
        classifiers[name] = dict(zip(cases.names, coefficients.round(3).tolist(), strict=True))
        print(name, report(cases, DEFAULT_MATCH_CONFIDENCE if name.startswith("match") else 0.5), sep="\n")
    parts.write_json(path, {"version": VERSION} | classifiers)


if __name__ == "__main__":
    main()
