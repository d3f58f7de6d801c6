"""cleanlab's opinion of each case of the detection benchmark: detect.py FEATURES.csv CASES.json OUT

A case has the labels of the table's first rows, its history. If it has those of the rest, models learn from the history
and judge the rest. If not, they judge the history by five-fold cross-validation.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from models import Features, cleanlab_issues, forest, read_csv
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

MODELS = {
    "cleanlab, forest": forest,
    "cleanlab, LightGBM": lambda: LGBMClassifier(random_state=0, n_jobs=1, verbosity=-1),
    "cleanlab, logistic": lambda: LogisticRegression(max_iter=500),
}


def opinion(model, x, classes, history, stream):
    """Rows with no label, which are -1, are neither learnt from nor flagged."""
    warnings.simplefilter("ignore")
    history, given = np.array(history), np.array(stream or history)
    known, judged = history >= 0, given >= 0
    past, y = x[: len(history)][known], history[known]
    probabilities = np.zeros((judged.sum(), classes))
    if stream:
        probabilities[:, np.unique(y)] = model.fit(past, y).predict_proba(x[len(history) :][judged])
    else:
        probabilities[:, np.unique(y)] = cross_val_predict(model, past, y, cv=5, method="predict_proba")
    flags, scores = np.zeros(len(given), int), np.zeros(len(given))
    flags[judged], scores[judged] = cleanlab_issues(given[judged], probabilities)
    return {"flags": flags.tolist(), "scores": scores.tolist()}


def main(features_path, cases_path, out):
    frame, request = read_csv(features_path), json.loads(Path(cases_path).read_text())
    x, cases = Features(frame).of_frame(frame), request["cases"]
    tasks = (delayed(opinion)(make(), x, request["classes"], **case) for case in cases for make in MODELS.values())
    opinions = iter(Parallel(n_jobs=-1)(tasks))
    Path(out).write_text(json.dumps([{name: next(opinions) for name in MODELS} for _ in cases]))


if __name__ == "__main__":
    main(*sys.argv[1:])
