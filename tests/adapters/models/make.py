"""Save the models of the present format, with their predictions. Older ones stay as they are."""

import json
import lzma
from pathlib import Path
from tempfile import TemporaryDirectory

from activmetal import read_table
from activmetal.cli import main
from activmetal.sklearn import load_model

FORMAT = 3
HERE = Path(__file__).parent

expected = json.loads((HERE / "predictions.json").read_text())
for target, other, scoring in ("band", "amount", "f1"), ("amount", "band", "r2"):
    name = f"format-{FORMAT}-{target}.joblib.xz"
    with TemporaryDirectory() as folder:
        saved = Path(folder, "model.joblib")
        options = f"--target {target} --ignore {other} --scoring {scoring} --max-evals 6".split()
        assert main(["fit", str(HERE / "train.csv"), *options, "-o", str(saved)]) == 0
        (HERE / name).write_bytes(lzma.compress(saved.read_bytes()))
    model, new = load_model(HERE / name), read_table(HERE / "new.csv", as_text=True)
    methods = [each for each in ("predict", "predict_proba") if hasattr(model, each)]
    expected[name] = {method: getattr(model, method)(new).tolist() for method in methods}
(HERE / "predictions.json").write_text(json.dumps(expected) + "\n")
