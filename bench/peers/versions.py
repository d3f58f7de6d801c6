"""Prints the versions behind the peers' figures, and fails if a package is missing."""

import platform
from importlib.metadata import version

NAMES = ["scikit-learn", "onnxruntime", "cleanlab", "lightgbm", "pandas", "pyarrow", "confluent-kafka"]

print(", ".join([f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in NAMES)]))
