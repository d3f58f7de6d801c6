"""What the timed peers flag in a table, as JSON: vote.py MODELS STREAM.csv OUT"""

import json
import sys
from pathlib import Path

from models import cleanlab_issues, codes_of, load, predictor, read_csv


def main(folder, stream, out):
    features, label, classes, names = load(folder, "setup")
    frame = read_csv(stream)
    x, given = features.of_frame(frame), codes_of(frame[label], classes)
    against = sum(predictor(load(folder, name))(x) != given for name in names if name != "forest")
    probabilities = predictor(load(folder, "forest"), probabilities=True)(x)
    forest = probabilities.argmax(axis=1) != given
    flags = {
        "pool's majority": 2 * (against + forest) > len(names),
        "forest's vote": forest,
        "forest and cleanlab": cleanlab_issues(given, probabilities)[0],
    }
    Path(out).write_text(json.dumps({name: marks.astype(int).tolist() for name, marks in flags.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
