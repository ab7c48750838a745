"""Write what MLflow's `search_runs()` gives for two small studies.

Run it in this folder, with `mlflow-skinny`, `sqlalchemy`, `alembic`, pandas and pyarrow.
"""

import os
import tempfile
from contextlib import suppress

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import mlflow

# In place of the recording user's own name and paths.
TAGS = {"mlflow.user": "user", "mlflow.source.name": "train.py"}
TRIALS = [
    ({"model": "svm", "C": 1.0, "shrinking": True}, 0.9),
    ({"model": "svm", "C": 1e-05, "shrinking": False}, 0.5),
    ({"model": "tree", "max_depth": None}, 0.8),
    ({"model": "tree", "max_depth": 3}, 0.7),
    ({"model": "tree", "max_depth": 3}, 0.6),
    ({"model": "mlp", "layers": (64, 32)}, None),
]

with tempfile.TemporaryDirectory() as folder:
    mlflow.set_tracking_uri(f"sqlite:///{folder}/mlflow.db")
    mlflow.set_experiment(experiment_id=mlflow.create_experiment("tuning", "artifacts:/tuning"))
    for dataset in ("iris", "wine"):
        with mlflow.start_run(tags=TAGS):
            mlflow.log_param("dataset", dataset)
            if dataset == "wine":  # This parent sums up its study, and alone names the dataset.
                mlflow.log_param("n_trials", len(TRIALS))
                mlflow.log_metric("acc", 0.9)
            for seed, (params, score) in enumerate(TRIALS):
                with suppress(MemoryError), mlflow.start_run(nested=True, tags=TAGS):
                    mlflow.log_params(params | {"seed": seed})
                    if dataset == "iris":
                        mlflow.log_param("dataset", dataset)
                    if score is None:
                        raise MemoryError
                    mlflow.log_metric("acc", score)
    with mlflow.start_run(tags=TAGS):
        mlflow.log_params({"dataset": "iris", "model": "svm", "C": 7.0})
        mlflow.log_metric("acc", 0.99)
        runs = mlflow.search_runs(order_by=["start_time ASC"])
runs.to_csv("runs.csv")
runs.to_parquet("runs.parquet")
