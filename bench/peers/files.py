"""The peers of `labelsieve filter` and `labelsieve audit`, on all cores.

files.py filter MODELS TABLE.csv OUT.csv
files.py audit LABEL TABLE.csv OUT.csv
"""

import os
import sys

import numpy as np
import pyarrow.csv
from models import Features, cleanlab_issues, codes_of, forest, load, predictor, read_csv

BATCH = 50_000


def filter_probabilities(folder, frame):
    features, label, classes, _ = load(folder, "setup")
    predict = predictor(load(folder, "bulk-forest"), threads=0, probabilities=True)
    batches = (features.of_frame(frame[first : first + BATCH]) for first in range(0, len(frame), BATCH))
    return codes_of(frame[label], classes), np.vstack([predict(batch) for batch in batches])


def audit_probabilities(label, frame):
    from sklearn.model_selection import cross_val_predict

    given, columns = frame[label].factorize()[0], frame.drop(columns=label)
    x = Features(columns).of_frame(columns)
    return given, cross_val_predict(forest(jobs=-1), x, given, cv=5, method="predict_proba")


def main(job, setting, table, out):
    frame = read_csv(table)
    given, probabilities = {"filter": filter_probabilities, "audit": audit_probabilities}[job](setting, frame)
    flags, doubts = cleanlab_issues(given, probabilities, jobs=os.cpu_count())
    judged = pyarrow.Table.from_pandas(frame, preserve_index=False)
    pyarrow.csv.write_csv(judged.append_column("is_issue", [flags]).append_column("doubt", [doubts]), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
