"""Fits a set of models, and keeps each in the form that scores fastest.

fit.py pool|exact LABEL HISTORY.csv STREAM.csv FOLDER

Forms are tried on the stream's rows, since a k-d tree finds its own rows much faster than new ones.
FOLDER gets a pickle for each model, and `setup`. A pool also gets `bulk-forest`, the forest's best form for a process
that must first load it and then score a large file on all cores.
"""

import os
import pickle
import sys
import time
import warnings
from pathlib import Path

from models import Features, codes_of, exact_models, paper_like_pool, predictor, read_csv
from skl2onnx import to_onnx
from sklearn import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

PROBE_ROWS = (100, 2000)
TOO_SLOW_FOR_MORE = 2e-3
BULK_ROWS = 1_000_000


def forms_of(model, x, y):
    forms = [model.fit(x, y)]
    options = {} if isinstance(model, LinearSVC) else {"zipmap": False}
    if isinstance(model, KNeighborsClassifier):
        options["optim"] = "cdist"
        forms.append(clone(model).set_params(algorithm="kd_tree").fit(x, y))
    return [*forms, to_onnx(model, x[:1], options=options).SerializeToString()]


def measure(form, x):
    """A form's pickle, and the CPU seconds to load it and to score one record."""
    saved = pickle.dumps(form)
    started = time.process_time()
    predict = predictor(pickle.loads(saved))
    predict(x[:2])
    loading = time.process_time() - started
    for rows in PROBE_ROWS:
        batch, started = x[:rows], time.process_time()
        predict(batch)
        each = (time.process_time() - started) / len(batch)
        if each > TOO_SLOW_FOR_MORE:
            break
    return {"saved": saved, "each": each, "bulk": loading + each * BULK_ROWS / os.cpu_count()}


def main(which, label, history, stream, folder):
    frame = read_csv(history)
    labels = frame.pop(label)
    features, classes = Features(frame), labels.unique().tolist()
    x, y = features.of_frame(frame), codes_of(labels, classes)
    probe = features.of_frame(read_csv(stream))
    models = {"pool": paper_like_pool, "exact": exact_models}[which]()
    os.mkdir(folder)
    Path(folder, "setup").write_bytes(pickle.dumps((features, label, classes, list(models))))
    for name, model in models.items():
        forms = [measure(form, probe) for form in forms_of(model, x, y)]
        Path(folder, name).write_bytes(min(forms, key=lambda form: form["each"])["saved"])
        if name == "forest":
            Path(folder, "bulk-forest").write_bytes(min(forms, key=lambda form: form["bulk"])["saved"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(*sys.argv[1:])
