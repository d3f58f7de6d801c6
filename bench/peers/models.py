"""The peers' features and models. Heavy imports are inside functions, so that a timed peer loads only what it uses."""

import pickle
from operator import itemgetter
from pathlib import Path

import numpy as np


class Features:
    """Standardised numbers and one-hot categories."""

    def __init__(self, frame):
        self.numbers = list(frame.select_dtypes("number"))
        texts = [name for name in frame if name not in self.numbers]
        self.codes = {name: {value: at for at, value in enumerate(frame[name].dropna().unique())} for name in texts}
        raw = frame[self.numbers].to_numpy(np.float32)
        self.mean, spread = np.nanmean(raw, axis=0), np.nanstd(raw, axis=0)
        self.spread = np.where(spread > 0, spread, np.float32(1))

    def of_frame(self, frame):
        codes = [codes_of(frame[name], list(codes)) for name, codes in self.codes.items()]
        return self.join(frame[self.numbers].to_numpy(np.float32), codes)

    def of_records(self, records):
        raw = np.array(list(map(itemgetter(*self.numbers), records)), dtype=np.float32).reshape(len(records), -1)
        return self.join(raw, [[codes.get(each[name], -1) for each in records] for name, codes in self.codes.items()])

    def join(self, raw, columns):
        parts = [np.nan_to_num((raw - self.mean) / self.spread, copy=False)]
        for codes, column in zip(self.codes.values(), columns):
            parts.append(np.eye(len(codes) + 1, len(codes), dtype=np.float32)[column])
        return np.ascontiguousarray(np.hstack(parts))


def read_csv(path):
    import pandas

    return pandas.read_csv(path, engine="pyarrow")


def forest(trees=100, jobs=None):
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(trees, random_state=0, n_jobs=jobs)


def paper_like_pool():
    """Four trees stand in for the paper's two tree and two rule learners."""
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import SVC, LinearSVC
    from sklearn.tree import DecisionTreeClassifier

    trees = {
        f"{criterion}-tree-{leaf}": DecisionTreeClassifier(criterion=criterion, min_samples_leaf=leaf, random_state=0)
        for criterion in ("gini", "entropy")
        for leaf in (2, 7)
    }
    return {
        "rbf-svm": SVC(gamma="auto", cache_size=1000),
        "forest": forest(),
        "knn": KNeighborsClassifier(1, algorithm="brute"),
        "network": MLPClassifier((32,), max_iter=50, random_state=0),
        "naive-bayes": GaussianNB(),
        "linear-svm": LinearSVC(),
        **trees,
    }


def exact_models():
    """The paper's three costly members, under the names that labelsieve gives them."""
    pool = paper_like_pool()
    return {"random-forest": forest(500), "rbf-svm": pool["rbf-svm"], "knn": pool["knn"]}


def predictor(model, threads=1, probabilities=False):
    """A function of a batch, for a scikit-learn model or the bytes of an ONNX one. 0 threads is all cores."""
    if not isinstance(model, bytes):
        if threads != 1:
            model.set_params(n_jobs=threads or -1)
        return model.predict_proba if probabilities else model.predict
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(model, options)
    if probabilities:
        return lambda x: session.run(["probabilities"], {"X": x})[0].clip(0, 1)
    return lambda x: session.run(["label"], {"X": x})[0]


def load(folder, name):
    """A part of what fit.py saved."""
    return pickle.loads(Path(folder, name).read_bytes())


def codes_of(labels, classes):
    import pandas

    return pandas.Index(classes).get_indexer(labels)


def cleanlab_issues(given, probabilities, jobs=1):
    """cleanlab's flags, and one minus its self-confidence."""
    from cleanlab.filter import find_label_issues

    return find_label_issues(given, probabilities, n_jobs=jobs), 1 - probabilities[np.arange(len(given)), given]
