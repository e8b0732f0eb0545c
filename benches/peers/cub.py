"""Calling the CUB peers in libpeers.so."""

import ctypes
from ctypes import c_bool, c_double, c_int64, c_size_t, c_void_p

import torch
from torch import Tensor

import pytorch
from clock import Clock
from data import Inputs


class Call(ctypes.Structure):
    """`Call` in cub/peer.cuh."""

    _fields_ = (
        *((name, c_void_p) for name in ("items", "second", "begins", "ends", "results", "more_results", "count", "scratch")),
        ("scratch_bytes", c_size_t),
        *((name, c_int64) for name in ("len", "lines", "width")),
        ("value", c_double),
        ("stream", c_void_p),
    )


def zeros(size: int) -> Tensor:
    return torch.zeros(size, dtype=torch.uint8, device="cuda")


def time(clock: Clock, inputs: Inputs) -> float | None:
    """CUB's microseconds for one call, or None if it has nothing for the case."""
    case, library = inputs.case, clock.library
    library.exists.restype, library.time_calls.restype = c_bool, c_double
    name = f"{case.op}/{case.item}/{'segments' if case.kind == 'listed' else case.kind}".encode()
    if not library.exists(name) or inputs.length >= 2**32:
        return None

    itemwise = case.kind in ("warp", "block", "runs") or case.op in ("softmax", "scan", "select")
    results = zeros(8 * inputs.length if itemwise else 16 * inputs.lines + 64)
    more_results, count = zeros(8 * inputs.length if case.kind == "runs" else 8), zeros(8)
    model = Call(results=results.data_ptr(), more_results=more_results.data_ptr(), count=count.data_ptr())
    model.len, model.lines, model.width = inputs.length, inputs.lines, inputs.width
    if inputs.second is not None:
        model.second = inputs.second.data_ptr()
    model.value, model.stream, model.items = inputs.value, clock.stream.cuda_stream, inputs.items[0].data_ptr()
    if inputs.offsets is not None:
        model.begins, model.ends = inputs.offsets.data_ptr(), inputs.offsets[1:].data_ptr()

    def run(call: Call) -> None:
        if error := library.run(name, ctypes.byref(call)):
            raise RuntimeError(f"CUDA error {error} in {case.name}")

    run(model)
    scratch = zeros(model.scratch_bytes + 1)
    model.scratch = scratch.data_ptr()
    calls = (Call * len(inputs.items))(*[model] * len(inputs.items))
    for call, items in zip(calls, inputs.items, strict=True):
        call.items = items.data_ptr()

    torch.cuda.synchronize()
    run(calls[0])
    torch.cuda.synchronize()
    check(inputs, results)
    if case.via == "graph":
        return clock.graph(lambda nth: run(calls[nth]), len(calls))

    host = torch.empty(16, dtype=torch.uint8, pin_memory=True)
    waits = case.via == "blocking"
    host_bytes = c_size_t(16 if waits and case.kind == "flat" else 0)
    arguments = name, calls, len(calls), waits, c_void_p(host.data_ptr()), host_bytes
    return clock.median(lambda: library.time_calls(*arguments)) / len(calls)


def check(inputs: Inputs, results: Tensor) -> None:
    """Compares CUB's first result with PyTorch's, for the operations that both have."""
    case, items = inputs.case, inputs.items[0]
    if case.kind in ("warp", "block") or case.options.get("data") == "nan":
        return
    first = items[: inputs.width or (inputs.length if inputs.offsets is None else int(inputs.offsets[1]))]
    expected = pytorch.reference(case.op, first, inputs.value) if len(first) else None
    if expected is None:
        return
    wide = torch.int64 if not items.is_floating_point() else torch.promote_types(items.dtype, torch.float32)
    dtype = {"sum": wide, "count": torch.uint32}.get(case.op, items.dtype)
    # A row's or a segment's pair has its offset first.
    start = max(4, dtype.itemsize) if case.op.startswith("arg") and case.kind != "flat" else 0
    found = results[start : start + dtype.itemsize].view(dtype).item()
    if abs(found - expected) > (1e-3 * (abs(expected) + len(first) ** 0.5) if case.op == "sum" else 0):
        raise RuntimeError(f"CUB gave {found} instead of {expected} in {case.name}")
