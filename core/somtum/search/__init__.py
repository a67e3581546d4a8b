"""Ranking by words and by meaning."""

import os

# ONNX Runtime reports to its vendor unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Otherwise numpy starts a thread for each core, and they spin. Our matrices are too small to share out.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
