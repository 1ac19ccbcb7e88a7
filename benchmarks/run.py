"""Time reportgen as ratios within one run: run.py [GROUP...] [--runs N] [--rscript PATH]."""

import argparse
import multiprocessing
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil
from jobs import JOBS, WITH_PYTHON_SCRIPT
from workloads import (
    Tables,
    comparison,
    regression_data,
    terms,
    with_groups,
    write_data,
    write_spec,
)

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-m", "reportgen"]
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    mib: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.mib:6,.0f} MiB"


def once(command: Command, status: int) -> Cost:
    """Wall time, and the peak of the memory of the process and its children together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    family = [process]
    while True:
        try:
            if process.wait(0.05) != status:
                sys.exit(f"failed: {' '.join(map(str, command))}")
            return Cost(time.perf_counter() - start, peak / 2**20)
        except psutil.TimeoutExpired:
            try:
                family = [process, *process.children()] if len(family) < 3 else family
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                family = [process]


def api_seconds(spec: Path, formats: Sequence[str]) -> float:
    """The second of two calls, as in a notebook that has its libraries loaded."""
    import reportgen

    for _ in range(2):
        start = time.perf_counter()
        report = reportgen.run(spec)
        for suffix in formats:
            report.save(spec.with_name(f"api.{suffix}"))
        seconds = time.perf_counter() - start
        # Charts that are still held would not be drawn again.
        del report
    return seconds


@dataclass(frozen=True)
class Bench:
    folder: Path
    runs: int
    rscript: str | None
    jobs: Sequence[str]

    def costs(self, *commands: Command, status: int = 0) -> list[Cost]:
        """Medians, with the commands taking turns."""
        rounds = [[once(command, status) for command in commands] for _ in range(self.runs)]
        return [
            Cost(statistics.median(c.seconds for c in each), statistics.median(c.mib for c in each))
            for each in zip(*rounds, strict=True)
        ]

    def report(self, data: Path, tables: Tables, formats: str = "html") -> Command:
        return [*COMMAND, "run", write_spec(data, tables), "--format", formats]

    def peers(self) -> None:
        for name in self.jobs:
            frame, tables = JOBS[name]()
            data = write_data(frame, self.folder)
            peers: dict[str, Command] = {}
            if name in WITH_PYTHON_SCRIPT:
                peers["Python"] = [sys.executable, HERE / "peer.py", "compare", data]
            if self.rscript:
                peers["R"] = [self.rscript, HERE / "peer.R", name, data]
            ours, *theirs = self.costs(self.report(data, tables), *peers.values())
            print(f"{name:28}{ours}")
            for peer, cost in zip(peers, theirs, strict=True):
                speed, memory = cost.seconds / ours.seconds, ours.mib / cost.mib
                print(
                    f"  {peer:26}{cost}  we are {speed:.1f}x as fast, in {memory:.0%}", flush=True
                )

    def errors(self) -> None:
        """What the jackknife adds to a whole run."""
        data = write_data(with_groups(regression_data(10**6, 20)), self.folder)
        model = {"name": "m", "formula": f"y ~ {terms(20)}"}
        for name, options, plain in (
            ("rows", {}, "HC1"),
            ("clusters", {"cluster": "firm"}, "cluster"),
        ):
            specs = (
                write_spec(data, {"model": [model | options | {"se": se}]}, se)
                for se in ("auto", plain)
            )
            default, other = self.costs(*([*COMMAND, "run", s, "--format", "html"] for s in specs))
            print(f"{name:28}{default}  {default.seconds / other.seconds:.2f} of {plain}")

    def response(self) -> None:
        data = write_data(regression_data(500, 20), self.folder)
        run = self.report(data, comparison(20))
        small, helped = self.costs(run, [*COMMAND, "--help"])
        times = {"--help": helped.seconds, "--watch rebuild": _rebuild_seconds(run, data)}
        times["spec error"] = self.costs(self.report(data, {"modle": {}}), status=2)[0].seconds
        for name, seconds in times.items():
            print(f"{name:28}{seconds:6.2f} s  {seconds / small.seconds:.2f} of the small run")

    def absorb(self) -> None:
        data = write_data(with_groups(regression_data(10**6, 10)), self.folder)
        model = {"name": "m", "formula": f"y ~ {terms(10)}", "absorb": ["firm", "year"]}
        run = self.report(data, {"model": [model | {"cluster": "firm"}]})
        ours, theirs = self.costs(run, [sys.executable, HERE / "peer.py", "absorb", data])
        print(f"{'100,000 × 50 effects':28}{ours}")
        print(f"  {'pyfixest':26}{theirs}  we are {theirs.seconds / ours.seconds:.1f}x as fast")

    def scaling(self) -> None:
        for rows, columns in ((10**6, 50), (10**7, 50), (10**7, 10)):
            data = write_data(regression_data(rows, columns), self.folder, "parquet")
            (cost,) = self.costs(self.report(data, comparison(columns)))
            print(f"{f'{rows:,} × {columns} Parquet':28}{cost}")

    def features(self) -> None:
        for rows in (500, 200_000):
            print(f"{f'{rows:,} × 20':28}command line, as a multiple of plain; Python")
            frame, plain = with_groups(regression_data(rows, 20)), 0.0
            for name, (tables, suffix, formats) in _features().items():
                correlated = regression_data(rows, 20, 0.99) if "0.99" in name else None
                data = write_data(frame if correlated is None else correlated, self.folder, suffix)
                run = self.report(data, tables, formats)
                (cost,) = self.costs(run)
                plain = plain or cost.seconds
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                    api = fresh.submit(api_seconds, Path(run[-3]), [formats]).result()
                print(f"  {name:26}{cost} {cost.seconds / plain:5.1f}x {api:7.2f} s")

    def batches(self) -> None:
        subprocess.run([sys.executable, HERE / "batches.py"], check=True)


def _features() -> dict[str, tuple[Tables, str, str]]:
    formula = f"y ~ {terms(20)}"

    def both(formula: str = formula, **options: object) -> Tables:
        lasso = {"formula": formula} | {k: v for k, v in options.items() if k != "hac_lags"}
        return {"model": [{"name": "m", "formula": formula, **options}], "lasso": [lasso]}

    def alone(**options: object) -> Tables:
        return {"model": [{"name": "m", "formula": formula, **options}]}

    on_csv = {
        "plain": both(),
        "correlation 0.99": both(),
        "category of 300 levels": both(formula + " + C(trade)"),
        "two-way clusters": both(cluster=["firm", "year"]),
        "HAC, lags, rolling": both(formula + " + lag(y, 1:4)") | {"data": {"time": "t"}},
        "fixed effects": both(absorb=["firm", "year"]),
        "instruments": alone(
            formula=f"y ~ d + {terms(20)} - x0 - x1", endogenous="d", instruments=["x0", "x1"]
        ),
        "logit": alone(formula=f"yes ~ {terms(20)}", kind="logit"),
        "double selection": {"lasso": [{"formula": formula, "treatment": "d"}]},
        "200 models": {
            "model": [
                {"name": f"m{n}", "formula": f"y ~ {terms(1 + n % 10)} + x{10 + n // 20}:x{n % 20}"}
                for n in range(200)
            ]
        },
        "category of 2,000 levels": alone(formula=formula + " + C(town)"),
        "ridge": {"lasso": [{"formula": formula, "alpha": 0}]},
        "elastic net, 3 alphas": {"lasso": [{"formula": formula, "alpha": [0.2, 0.5, 0.8]}]},
        "adaptive LASSO": {"lasso": [{"formula": formula, "adaptive": True}]},
        "logit LASSO": {"lasso": [{"formula": f"yes ~ {terms(20)}", "kind": "logit"}]},
        "Poisson, fixed effects": alone(
            formula=f"visits ~ {terms(20)}", kind="poisson", absorb=["firm", "year"]
        ),
        "split in five, tests": alone(split="sector", tests=["x0 = x1", "x2 = 0, x3 = 0"]),
        "margins, balance": alone(formula=formula + " + x0:yes + I(x1^2)")
        | {"margins": [{"of": "x0", "by": "yes"}, {"along": "x1"}], "summary": {"by": "yes"}},
        "event study": {
            "data": {"unit": "firm", "time": "age"},
            "event_study": [{"formula": "y ~ x0", "treatment": "law"}],
        },
        "forecast": alone(formula="y ~ lag(y, 1:4) + lag(x0) + x1")
        | {"data": {"time": "t"}, "forecast": {"horizon": 12}},
        "sweep of 420 models": {"sweep": [{"formula": formula, "noise": 20}]},
    }
    inputs = {"decimal commas": "txt", "Parquet": "parquet", "Stata": "dta", "xlsx": "xlsx"}
    many_terms = alone(formula=f"y ~ ({terms(20)})^2 + ({terms(9)})^3")
    return {
        **{name: (tables, "csv", "html") for name, tables in on_csv.items()},
        **{f"from {name}": (both(), suffix, "html") for name, suffix in inputs.items()},
        **{f"to {name}": (both(), "csv", name) for name in ("pdf", "docx", "xlsx", "tex", "md")},
        "to pdf, 294 terms": (many_terms, "csv", "pdf"),
    }


def _rebuild_seconds(run: Command, data: Path) -> float:
    """From saving the spec to the report's path being printed."""
    spec, times = data.with_name("spec.toml"), []
    with subprocess.Popen(
        [*run, "--watch"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as watch:
        assert watch.stdout
        for number in range(6):
            start = time.perf_counter()
            next(line for line in watch.stdout if line.rstrip().endswith(b".html"))
            times.append(time.perf_counter() - start)
            time.sleep(0.3)
            spec.write_text(
                spec.read_text().split("\n[validation]")[0] + f"\n[validation]\nseed = {number + 1}"
            )
        watch.kill()
    return statistics.median(times[1:])


def main() -> None:
    groups = ("peers", "errors", "response", "absorb", "features", "scaling", "batches")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(groups)} (default: all)")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    parser.add_argument("--job", action="append", choices=JOBS, help="for peers (default: all)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for group in options.groups or groups:
            measure: Callable[[], None] = getattr(
                Bench(Path(folder), options.runs, options.rscript, options.job or list(JOBS)), group
            )
            measure()
            print(flush=True)


if __name__ == "__main__":
    main()
