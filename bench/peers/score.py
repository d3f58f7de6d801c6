"""Times each model of a folder on a table, once for every line of standard input: score.py MODELS STREAM.csv

It answers each line with JSON: for every model, its runtime and its CPU microseconds a record. The rows are encoded
beforehand, and only classes are predicted.
"""

import json
import sys
import time

from models import load, predictor, read_csv

FEWEST_ROWS = 250
BATCH_SECONDS = 0.2
LEAST_SECONDS = 0.03


def seconds_a_record(predict, batch):
    started, records = time.process_time(), 0
    while time.process_time() - started < LEAST_SECONDS:
        records += len(predict(batch))
    return (time.process_time() - started) / records


def timer(model, x):
    """The batch is the whole table, unless the model is so slow that part of it is as good."""
    predict = predictor(model)
    batch = x[: max(FEWEST_ROWS, int(BATCH_SECONDS / seconds_a_record(predict, x[:FEWEST_ROWS])))]
    runtime = "ONNX Runtime" if isinstance(model, bytes) else "scikit-learn"
    return lambda: {"runtime": runtime, "microseconds": 1e6 * seconds_a_record(predict, batch)}


def main(folder, stream):
    features, _, _, names = load(folder, "setup")
    x = features.of_frame(read_csv(stream))
    timers = {name: timer(load(folder, name), x) for name in names}
    for _ in sys.stdin:
        print(json.dumps({name: measure() for name, measure in timers.items()}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
