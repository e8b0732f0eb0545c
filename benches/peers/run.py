#!/usr/bin/env python3
"""Times warpfold and its peers on the same cases, and writes benches/results/CARD.csv."""

import argparse
import csv
import ctypes
import json
import math
import os
import subprocess
import tempfile
from pathlib import Path

import torch

import cub
import pytorch
from case import Case, read_cases
from clock import Clock
from data import Inputs, Pools

BENCHES = Path(__file__).resolve().parent.parent
HEADER = ["family", "case", "bytes", "ours_us", "peer", "peer_us", "ceiling_gbps"]


def time_ours(executable: Path, cases: Path) -> dict[str, tuple[int, float]]:
    """The bytes and the median microseconds of each case, by its line."""
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"WARPFOLD_CASES": str(cases), "CRITERION_HOME": home}
        run = subprocess.run([executable, "--bench", "--quiet"], env=environment, capture_output=True, text=True, check=False)
        if run.returncode:
            raise SystemExit(run.stderr[-2000:])
        times = {}
        for path in Path(home).glob("*/*/new/benchmark.json"):
            about = json.loads(path.read_text())
            median = json.loads(path.with_name("estimates.json").read_text())["median"]
            line = f"{about['group_id']} {about['function_id']}"
            times[line] = (about["throughput"]["BytesDecimal"], median["point_estimate"] / 1000)
        return times


def time_peers(clock: Clock, pools: Pools, case: Case, size: int) -> tuple[str, float]:
    """The name and the microseconds of the faster peer."""
    inputs = Inputs(pools, case, size)
    if case.kind == "host":
        return "transfer", pytorch.transfer_time(clock, inputs)
    times = {"CUB": cub.time(clock, inputs), "PyTorch": pytorch.time(clock, inputs)}
    return min(((name, time) for name, time in times.items() if time), key=lambda peer: peer[1], default=("none", math.nan))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timing", type=Path, help="the benchmark executable")
    parser.add_argument("library", type=Path, help="libpeers.so")
    parser.add_argument("--cases", type=Path, default=BENCHES / "cases.txt")
    parser.add_argument("--output", type=Path, help="where to write instead")
    arguments = parser.parse_args()

    ours = time_ours(arguments.timing.resolve(), arguments.cases)
    card = torch.cuda.get_device_name().removeprefix("NVIDIA ").split()[0]
    output = arguments.output or BENCHES / "results" / f"{card}.csv"
    clock, pools = Clock(ctypes.CDLL(str(arguments.library.resolve()))), Pools()
    ceiling = None
    with output.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER)
        for case in read_cases(arguments.cases):
            size, time = ours[f"{case.family} {case.name}"]
            peer, peer_time = time_peers(clock, pools, case, size)
            ceiling = ceiling or size / (cub.time(clock, Inputs(pools, case, size)) or math.nan) / 1000
            shown = "" if peer == "none" else f"{peer_time:.3f}"
            writer.writerow([case.family, case.name, size, f"{time:.3f}", peer, shown, f"{ceiling:.0f}"])
            file.flush()
    print(f"wrote {output}")


if __name__ == "__main__":
    main()
