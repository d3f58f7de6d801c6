"""The peer of `labelsieve run`: a transactional confluent-kafka loop around scikit-learn or ONNX Runtime models.

kafka_loop.py MODELS pool|forest BROKERS TOPIC GROUP
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import sys

import numpy as np
import orjson
from confluent_kafka import Consumer, Producer
from models import load, predictor

BATCH = 10_000


def run(folder, which, brokers, topic, group):
    features, label, classes, names = load(folder, "setup")
    predictors = [predictor(load(folder, name)) for name in names if which in ("pool", name)]
    codes = {str(name): code for code, name in enumerate(classes)}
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
        x, given = features.of_records(rows), np.array([codes.get(row[label], -1) for row in rows])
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
    run(*sys.argv[1:])
