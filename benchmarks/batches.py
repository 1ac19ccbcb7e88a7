"""Batches and history, as ratios of whole processes measured in one run.

    python benchmarks/batches.py [--groups 50] [--rows 500] [--history 500]

The data has `rows` rows a group and ten predictors; the spec has three OLS models and a LASSO.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.runs.archive.store import Archive
from reportgen.spec import load_spec

PREDICTORS = [f"x{i}" for i in range(1, 11)]
MODELS = "".join(
    f'[[{table}]]\nname = "{name}"\nformula = "y ~ {" + ".join(PREDICTORS[:size])}"\n'
    for table, name, size in [
        ("model", "Small", 1),
        ("model", "Medium", 5),
        ("model", "Full", 10),
        ("lasso", "LASSO", 10),
    ]
)


def seconds(*arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "reportgen", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def make_data(groups, rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(groups * rows, 10)), columns=PREDICTORS)
    frame["y"] = frame[PREDICTORS[:5]].sum(axis=1) + 2 * random.normal(size=len(frame))
    return frame.assign(region=[f"Region {i % groups + 1:02}" for i in range(len(frame))])


def write_spec(folder, name, frame, top="", bottom=""):
    frame.to_csv(folder / f"{name}.csv", index=False)
    path = folder / f"{name}.toml"
    path.write_text(f'{top}\n[data]\npath = "{name}.csv"\n{MODELS}{bottom}\n')
    return path


def batch(folder, groups, rows):
    """Each separate run reads a file that holds its own group alone."""
    frame = make_data(groups, rows)
    specs = [write_spec(folder, name, part) for name, part in frame.groupby("region")]
    together = write_spec(folder, "batch", frame, top='by = "region"')
    seconds("run", specs[0], "--format", "html")  # Fills the caches for both sides.
    apart = sum(seconds("run", spec, "--format", "html") for spec in specs)
    joint = seconds("run", together, "--format", "html")
    print(f"{groups} separate runs {apart:.1f} s, one batch {joint:.1f} s: {apart / joint:.1f}x")


def history(folder, runs, rows):
    specs = {}
    for length in (2, runs):
        table = f"[history]\nkeep = {length}"
        spec = specs[length] = write_spec(folder, f"h{length}", make_data(1, rows), bottom=table)
        seconds("run", spec, "--format", "html")
        archive = Archive.of(load_spec(spec), spec.stem)
        first = archive.record(1)
        for number in range(2, length + 1):
            place, ignore = archive.run_folder(number), shutil.ignore_patterns("snapshots")
            shutil.copytree(archive.run_folder(1), place, ignore=ignore)
            (place / "run.json").write_bytes(first.model_copy(update={"number": number}).to_bytes())
    for verb, options in (("run", ["--format", "html"]), ("history", [])):
        trials = [[seconds(verb, spec, *options) for spec in specs.values()] for _ in range(3)]
        short, long = np.min(trials, axis=0)
        print(f"{verb}: {short:.2f} s after 2 runs, {long:.2f} s after {runs}: {long / short:.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--groups", type=int, default=50, help="0 leaves this part out")
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--history", type=int, default=500, help="0 leaves this part out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.groups:
            batch(Path(scratch), options.groups, options.rows)
        if options.history:
            history(Path(scratch), options.history, options.rows)
