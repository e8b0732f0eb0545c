"""The PyTorch peers."""

from collections.abc import Callable
from functools import partial
from time import perf_counter

import torch
from torch import Tensor

from clock import Clock
from data import Inputs

# PyTorch has no reductions for these.
UNSUPPORTED = ("u16", "u32", "u64")


def reference(op: str, items: Tensor, value: float) -> float | None:
    """The value that a reduction should give, in float64."""
    pieces = (piece.double() for piece in items.split(1 << 28))
    match op.removeprefix("arg"):
        case "sum":
            return sum(piece.sum().item() for piece in pieces)
        case "count":
            return sum((piece == value).sum().item() for piece in pieces)
        case "min":
            return min(piece.min().item() for piece in pieces)
        case "max":
            return max(piece.max().item() for piece in pieces)
    return None


def masked_extremes(inputs: Inputs, mask: Tensor, pixels: Tensor) -> Tensor:
    """Where the smallest and the largest selected pixel are."""
    pixels, mask = (image.view(inputs.lines, -1)[:, : inputs.width] for image in (pixels, mask.view(torch.bool)))
    return torch.stack([pixels.where(mask, 255).argmin(), pixels.where(mask, 0).argmax()])


def transfer_time(clock: Clock, inputs: Inputs) -> float:
    """The microseconds to do nothing but copy the items from page-locked memory."""
    source = inputs.items[0].cpu().pin_memory()

    def run() -> float:
        start = perf_counter()
        inputs.items[0].copy_(source)
        return 1e6 * (perf_counter() - start)

    return clock.median(run)


def operation(inputs: Inputs) -> Callable[[Tensor], Tensor] | None:
    """The case as a function of its items."""
    case = inputs.case
    if case.item in UNSUPPORTED or (case.item == "bool" and case.op.startswith("arg")):
        return None
    if inputs.offsets is not None:
        if case.op not in ("sum", "min", "max") or not inputs.items[0].is_floating_point():
            return None
        return lambda x: torch.segment_reduce(x, case.op, offsets=inputs.offsets, unsafe=True)
    if case.op == "scan" and case.kind == "flat":
        return lambda x: x.cumsum(0)
    if case.op == "maskedminmax" and inputs.second is not None:
        return partial(masked_extremes, inputs, inputs.second)
    if case.op == "stats" and inputs.items[0].is_floating_point():
        return lambda x: torch.stack([*torch.var_mean(x), x.argmin().to(x.dtype), x.argmax().to(x.dtype)])
    if case.op == "softmax":
        return lambda x: x.view(inputs.lines, -1).softmax(1)

    dtype = torch.float32 if case.item in ("f16", "bf16") else None
    along: dict[str, Callable[[Tensor, int], Tensor]] = {
        "sum": lambda x, axis: x.sum(axis, dtype=dtype),
        "min": torch.amin,
        "max": torch.amax,
        "argmin": torch.argmin,
        "argmax": torch.argmax,
    }
    if case.op not in along or case.kind not in ("flat", "rows", "columns"):
        return None
    return lambda x: along[case.op](x.view(inputs.lines, -1), 0 if case.kind == "columns" else 1)


def time(clock: Clock, inputs: Inputs) -> float | None:
    """PyTorch's microseconds for one call, or None if it has nothing for the case."""
    call, case = operation(inputs), inputs.case
    if call is None:
        return None
    call(inputs.items[0])
    torch.cuda.synchronize()
    if case.via == "graph":
        return clock.graph(lambda nth: call(inputs.items[nth]), len(inputs.items))

    def run() -> float:
        start = perf_counter()
        for items in inputs.items:
            result = call(items)
            if case.via == "blocking":
                _ = result.item() if case.kind == "flat" else torch.cuda.synchronize()
        torch.cuda.synchronize()
        return 1e6 * (perf_counter() - start)

    return clock.median(run, 3) / len(inputs.items)
