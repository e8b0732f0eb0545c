#!/usr/bin/env python3
"""Prints seeded random cases, in the format of cases.txt, to find what no listed case shows."""

import argparse
import math
import random
from collections.abc import Callable

ITEMS = ("u8", "i8", "u16", "i16", "f16", "bf16", "u32", "i32", "f32", "i64", "f64")

# Neighbours share their data, which takes longer to make than to time.
CASES_PER_POOL = 5


class Draw(random.Random):
    """Each method that takes the most bytes gives a few cases of one kind."""

    def spread(self, most: int, least: int = 1) -> int:
        """A number up to `most`, with each order of magnitude as likely as any other."""
        return max(1, int(math.exp(self.uniform(math.log(min(least, most)), math.log(most)))))

    def lengths(self, most_bytes: int, item: str) -> list[int]:
        item_bytes = int(item.lstrip("uibf")) // 8
        return sorted(self.spread(most_bytes // item_bytes, 1000) for _ in range(CASES_PER_POOL))

    def shape(self, length: int, *kinds: str) -> str:
        kind, width = self.choice(kinds), self.spread(length)
        rows = length // width
        if kind == "flat" or length >= 2**31:
            return f"flat:{length}"
        if kind == "segments":
            return f"segments:{length}:{self.choice([width, f'about{width}', 'power', 'empty', 'giant'])}"
        if kind == "axis":
            return f"axis:{(outer := self.spread(rows))}:{rows // outer}:{width}"
        if kind == "pitched":
            return f"pitched:{rows}:{width}:{width + self.spread(64)}"
        return f"{kind}:{rows}:{width}"

    def queued(self) -> str:
        return f"via={self.choice(['graph', 'queued'])}"

    def reductions(self, most_bytes: int) -> list[str]:
        item = self.choice(ITEMS)
        data = self.choice(["random", "random", "ascending", "constant", *(["nan"] if "f" in item else [])])
        return [
            f"{self.choice(['sum', 'min', 'max', 'argmin', 'argmax', 'count'])} {item}"
            f" {self.shape(length, 'flat', 'rows', 'columns', 'segments', 'axis', 'pitched')} data={data}"
            f" skew={self.choice([0, 1, 3])} via={self.choice(['graph', 'queued', 'blocking', 'cudarc'])}"
            for length in self.lengths(most_bytes, item)
        ]

    def scans(self, most_bytes: int) -> list[str]:
        return [
            f"scan f32 {self.shape(length, 'flat', 'rows', 'columns', 'segments', 'axis')} {self.queued()}"
            for length in self.lengths(most_bytes, "f32")
        ]

    def runs(self, most_bytes: int) -> list[str]:
        def case(length: int) -> str:
            if self.random() < 0.4:
                return f"{self.choice(['select', 'partition'])} f32 flat:{length} keep={self.spread(100)}"
            return f"{self.choice(['unique u32', 'encode u32', 'bykey f32', 'scan f32'])} runs:{length}:{self.spread(10000)}"

        return [f"{case(length)} {self.queued()}" for length in self.lengths(most_bytes, "f32")]

    def lazy(self, most_bytes: int) -> list[str]:
        def case(length: int) -> str:
            op = self.choice(["scale", "add", "axpy", "dot", "zip3", "expsum", "tanhsum", "centre", "deviation"])
            return f"{op} f32 {self.shape(length, 'rows' if op in ('centre', 'deviation') else 'flat')}"

        return [f"{case(length)} skew={self.choice([0, 1])} {self.queued()}" for length in self.lengths(most_bytes // 4, "f32")]

    def counts(self, most_bytes: int) -> list[str]:
        def case(length: int) -> str:
            op = self.choice(["even f32 bins", "edges f32 bins", "bincount i32 bins", "sum f32 groups", "sum i64 groups"])
            return f"{op}:{length}:{self.spread(min(length, 1 << 20), 2)} spread={self.choice(['uniform', 'zipf', 'equal'])}"

        return [f"{case(length)} {self.queued()}" for length in self.lengths(most_bytes, "i64")]

    def sorts(self, most_bytes: int) -> list[str]:
        item = self.choice(["u32", "u64", "f32", "f32", "f64"])
        data = self.choice(["random", "random", "normal" if "f" in item else "full", "ascending", "few", "zipf"])
        kinds = ("flat", "rows", "segments") if item == "f32" else ("flat",)
        return [
            f"{self.choice(['sort', 'pairs', 'argsort'])} {item} {self.shape(length, *kinds)} data={data} {self.queued()}"
            for length in self.lengths(most_bytes, item)
        ]

    def ranks(self, most_bytes: int) -> list[str]:
        def case(length: int) -> str:
            shape, op = self.shape(length, "flat", "rows"), self.choice(["topk", "topk", "median", "quantiles"])
            k = self.spread(min(4096, int(shape.split(":")[-1])))
            return f"{op} f32 {shape}" + (f" k={k}" if op == "topk" else "")

        return [f"{case(length)} data=normal {self.queued()}" for length in self.lengths(most_bytes, "f32")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--most-bytes", type=int, default=1 << 30)
    arguments = parser.parse_args()
    draw = Draw(arguments.seed)

    kinds: list[Callable[[int], list[str]]] = [draw.scans, draw.runs, draw.lazy, draw.counts, draw.sorts, draw.ranks]
    lines: dict[str, None] = {}
    while len(lines) < arguments.count:
        kind = draw.choice([draw.reductions] * 3 + kinds)
        lines |= dict.fromkeys(f"draw {case}" for case in kind(arguments.most_bytes))
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
