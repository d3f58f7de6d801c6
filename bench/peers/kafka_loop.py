"""The peer of `labelsieve run`: a transactional confluent-kafka loop around scikit-learn or ONNX Runtime models.

kafka_loop.py fit HISTORY.jsonl LABEL MODELS
kafka_loop.py run MODELS pool|forest BROKERS TOPIC GROUP

Needs confluent-kafka, numpy, onnxruntime, orjson, scikit-learn and skl2onnx.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pickle
import sys
import time
import warnings
from operator import itemgetter

import numpy as np
import onnxruntime
import orjson
from confluent_kafka import Consumer, Producer

BATCH = 10_000


class Features:
    """Standardised numbers and one-hot categories, from parsed records."""

    def __init__(self, rows, label):
        names = [name for name in rows[0] if name != label]
        texts = [name for name in names if any(isinstance(row[name], str) for row in rows)]
        self.numbers = [name for name in names if name not in texts]
        self.codes = {name: {v: at for at, v in enumerate(dict.fromkeys(row[name] for row in rows))} for name in texts}
        raw = self.raw(rows)
        self.mean, self.spread = np.nanmean(raw, axis=0), np.nanstd(raw, axis=0) + np.float32(1e-9)

    def raw(self, rows):
        return np.array(list(map(itemgetter(*self.numbers), rows)), dtype=np.float32).reshape(len(rows), -1)

    def __call__(self, rows):
        parts = [np.nan_to_num((self.raw(rows) - self.mean) / self.spread)]
        for name, codes in self.codes.items():
            one_hot = np.eye(len(codes) + 1, len(codes), dtype=np.float32)
            parts.append(one_hot[[codes.get(row[name], -1) for row in rows]])
        return np.hstack(parts)


def paper_like_pool():
    from sklearn.ensemble import RandomForestClassifier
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
        "forest": RandomForestClassifier(100, random_state=0),
        "nearest": KNeighborsClassifier(1),
        "radial-svm": SVC(),
        "network": MLPClassifier((32,), max_iter=50, random_state=0),
        "naive-bayes": GaussianNB(),
        "linear-svm": LinearSVC(),
        **trees,
    }


def predictor(model):
    if not isinstance(model, bytes):
        return model.predict
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model, options)
    return lambda x: session.run(["label"], {"X": x})[0]


def cost(model, x):
    predict = predictor(model)
    predict(x[:10])
    started = time.process_time()
    predict(x)
    return time.process_time() - started


def fit(history, label, path):
    """Keeps each member in whichever runtime scores it faster."""
    from skl2onnx import to_onnx

    warnings.simplefilter("ignore")
    with open(history, "rb") as lines:
        rows = [orjson.loads(line) for line in lines]
    features = Features(rows, label)
    classes = list(dict.fromkeys(row[label] for row in rows))
    x, y = features(rows), np.array([classes.index(row[label]) for row in rows])
    members = {}
    for name, model in paper_like_pool().items():
        model.fit(x, y)
        options = {} if name == "linear-svm" else {"zipmap": False}
        converted = to_onnx(model, x[:1], options=options).SerializeToString()
        members[name] = min(model, converted, key=lambda each: cost(each, x[:2000]))
    with open(path, "wb") as file:
        pickle.dump((features, label, classes, members), file)


def run(path, which, brokers, topic, group):
    with open(path, "rb") as file:
        features, label, classes, members = pickle.load(file)
    predictors = [predictor(model) for name, model in members.items() if which in ("pool", name)]
    codes = {name: code for code, name in enumerate(classes)}
    cluster = {"bootstrap.servers": brokers}
    consumer = Consumer(
        cluster
        | {"group.id": group, "auto.offset.reset": "earliest", "enable.auto.commit": False}
        # By default librdkafka idles for a second whenever its queue is full.
        | {"fetch.queue.backoff.ms": 10}
    )
    producer = Producer(cluster | {"transactional.id": group, "linger.ms": 20, "retry.backoff.ms": 2})
    producer.init_transactions()
    consumer.subscribe([topic])
    clean, flagged, produce = f"{group}.clean", f"{group}.flagged", producer.produce
    while True:
        messages = consumer.consume(BATCH, 0.1)
        if not messages:
            continue
        values = [message.value() for message in messages]
        rows = list(map(orjson.loads, values))
        x, given = features(rows), np.array([codes.get(row[label], -1) for row in rows])
        against = sum(predict(x) != given for predict in predictors).tolist()
        producer.begin_transaction()
        for message, value, votes in zip(messages, values, against):
            if 2 * votes <= len(predictors):
                produce(clean, value, message.key(), message.partition())
            else:
                verdict = {"offset": message.offset(), "votes": votes, "value": value.decode()}
                produce(flagged, orjson.dumps(verdict), message.key(), message.partition())
        producer.send_offsets_to_transaction(consumer.position(consumer.assignment()), consumer.consumer_group_metadata())
        producer.commit_transaction()


if __name__ == "__main__":
    {"fit": fit, "run": run}[sys.argv[1]](*sys.argv[2:])
