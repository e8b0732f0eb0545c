"""The lines of cases.txt."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    """What to time. cases.txt describes the fields."""

    family: str
    name: str
    op: str
    item: str
    kind: str
    sizes: list[str]
    options: dict[str, str]

    @staticmethod
    def parse(line: str) -> "Case":
        family, op, item, shape, *options = line.split()
        kind, *sizes = shape.split(":")
        pairs = dict(option.split("=") for option in options)
        return Case(family, line.removeprefix(f"{family} "), op, item, kind, sizes, pairs)

    @property
    def via(self) -> str:
        return self.options.get("via", "graph")


def read_cases(path: Path) -> list[Case]:
    return [Case.parse(line) for line in path.read_text().splitlines() if line and not line.startswith("#")]
