"""Times the tuned variants beside CUB, cuSPARSE, PyTorch and CuPy, and prints Markdown tables.

Needs a GPU, PyTorch, CuPy and nvcc. docs/benchmarks.md gives the method.
"""

import argparse
import ctypes
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np
import torch

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = 101
PATIENCE_US = 5e4
DTYPES = {"i32": torch.int32, "f32": torch.float32, "f64": torch.float64}
OPS = {"sum": torch.sum, "min": torch.amin, "max": torch.amax}
TOLERANCE = {"i32": 0.0, "f32": 1e-5, "f64": 1e-12}
ARRAY, ROWS, PAGERANK = range(3)  # `Job` in peers.cuh
DECIDERS = ["host-loop", "graph-while", "tail-launch", "tuned"]
SCHEDULERS = ["fixed-split", "grid-stride", "block-per-tile", "shared-queue", "stealing", "cancel"]

Call = Callable[[], Any]
Times = dict[str, float]


@dataclass(frozen=True)
class Case:
    n: int = 0
    rows: int = 0
    skew: float = 0
    dtype: str = "f32"
    op: str = "sum"
    graph: Path | None = None

    def options(self) -> list[str]:
        shape = [f"rows={self.rows}", f"skew={self.skew}"] if self.rows else []
        kind = [f"dtype={self.dtype}", f"op={self.op}"] if self.kind() else []
        return [f"--graph={self.graph}"] if self.graph else settings([f"n={self.n}", *shape, *kind])

    def kind(self) -> str:
        return "" if (self.dtype, self.op) == ("f32", "sum") else f" {self.dtype} {self.op}"

    def label(self) -> str:
        shape = f", {count(self.rows)} rows, skew {self.skew}" if self.rows else ""
        return self.graph.name if self.graph else count(self.n) + self.kind() + shape


def count(n: int) -> str:
    return f"2^{n.bit_length() - 1}" if n.bit_count() == 1 and n >= 1024 else f"{n:,}"


def settings(knobs: list[str]) -> list[str]:
    return [f"--set={knob}" for knob in knobs]


LARGE = 1 << 25
ARRAY_CASES = [Case(1 << k) for k in (10, 14, 16, 18, 20, 22, 25, 28, 30)]
ARRAY_CASES += [Case(n) for n in (77_777, 3_000_001, 50_000_017)]
ARRAY_CASES += [Case(LARGE, dtype="i32"), Case(LARGE, dtype="f64"), Case(LARGE, op="max")]
ARRAY_CASES += [Case(1_000_003, dtype="f64", op="min")]
ROW_CASES = [Case(LARGE, rows, skew) for rows in (16, 4096, 65_536) for skew in (1, 1.5)]
ROW_CASES += [Case(100_000_007, 300_007, 1.2), Case(LARGE, 2_000_000, 0.6), Case(LARGE, 1 << 22, 0)]
ROW_CASES += [Case(LARGE, 1 << 22, 0.8), Case(LARGE, 1 << 23, 0.5), Case(50_000_017, 1_700_003, 1.1)]
ROW_CASES += [Case(4_000_000, 800_000, 0.7), Case(1_500_007, 150_001, 0.9), Case(578_006, 37_700, 0.7)]
ROW_CASES += [Case(100_000, 20_000, 0.7), Case(LARGE, 16, 0), Case(LARGE, 4096, 0), Case(LARGE, 65_536, 0)]
ROW_CASES += [Case(30_000_001, 5003, 0.5), Case(1_000_003, 1000, 1), Case(1_000_003, 1000, 0)]
ROW_CASES += [Case(LARGE, 65_536, 1, "f64", "max"), Case(LARGE, 4096, 0, "i32", "min")]
GRAPH_CASES = [Case(n) for n in (1 << 10, 1 << 14, 300_007, 1 << 20, 1 << 23, 1 << 26)]


class Problem(ctypes.Structure):
    """As in peers.cuh."""

    _fields_ = [
        *((name, ctypes.c_int) for name in ("job", "dtype", "op", "n", "rows")),
        *((name, ctypes.c_void_p) for name in ("input", "offsets", "keys", "columns", "degrees", "ones")),
        ("out", ctypes.c_void_p),
        ("scratch", ctypes.c_void_p),
        ("scratch_bytes", ctypes.c_size_t),
        ("stream", ctypes.c_void_p),
    ]


class Stopwatch:
    """The product's two clocks, built from the product's own gate and eviction kernels."""

    def __init__(self) -> None:
        self.stream = cp.cuda.get_current_stream()
        kernels = ROOT / "kernels"
        module = cp.RawModule(
            code=(kernels / "instruments/harness.cu").read_text(),
            options=("-std=c++17", f"-I{kernels}/include/basics"),
        )
        self.gate, self.evict = module.get_function("gate"), module.get_function("evict")
        card = cp.cuda.Device().attributes
        self.blocks = card["MultiProcessorCount"] * card["MaxThreadsPerMultiProcessor"] // 256
        self.zeros = cp.zeros(max(4 * card["L2CacheSize"], 16 << 20), np.uint8)
        self.pinned = cp.cuda.alloc_pinned_memory(8)
        self.flags = np.frombuffer(self.pinned, np.uint32, 2)

    def empty_cache(self) -> None:
        self.evict((self.blocks,), (256,), (self.zeros, np.uint64(self.zeros.size // 16)))

    def wall_us(self, call: Call) -> float:
        samples: list[float] = []
        while len(samples) < SAMPLES and (len(samples) < 3 or sum(samples) < PATIENCE_US):
            self.empty_cache()
            self.stream.synchronize()
            start = time.perf_counter()
            call()
            samples.append(1e6 * (time.perf_counter() - start))
        return statistics.median(samples)

    def gpu_us(self, call: Call) -> float | None:
        """None for a call that waits for the card itself, and so cannot be timed behind a gate."""
        start, end = cp.cuda.Event(), cp.cuda.Event()
        samples: list[float] = []
        for tries in range(SAMPLES):
            self.flags[:] = 0
            self.empty_cache()
            self.gate((1,), (1,), (np.uint64(self.pinned.ptr), np.uint32(50_000_000)))
            start.record()
            call()
            end.record()
            self.flags[0] = 1
            end.synchronize()
            if not self.flags[1]:
                samples.append(1000 * cp.cuda.get_elapsed_time(start, end))
            if tries >= 2 and (not samples or sum(samples) > PATIENCE_US):
                break
        return statistics.median(samples) if samples else None


class Bench:
    def __init__(self, binary: Path, libraries: list[ctypes.CDLL]) -> None:
        self.binary, self.libraries = binary, libraries
        self.stream = cp.cuda.Stream(non_blocking=True).use()
        torch.cuda.set_stream(torch.cuda.ExternalStream(self.stream.ptr))
        torch.set_default_device("cuda")
        self.stopwatch = Stopwatch()
        self.scratch = torch.empty(1 << 31, dtype=torch.uint8)

    def product(self, words: list[str]) -> str:
        return subprocess.run(
            [str(self.binary), *words], check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def ours(
        self, lesson: str, variants: list[str], options: list[str], clock: str = "timing"
    ) -> list[float]:
        """The product validates each run, and exits with an error if one is wrong."""
        words = ["sweep", lesson, "--over=sms", "--values=auto", "--json", f"--iterations={SAMPLES}"]
        printed = self.product([*words, *(f"--variant={variant}" for variant in variants), *options])
        return [json.loads(line)[clock]["median_us"] for line in printed.splitlines()]

    def inputs(self, lesson: str, case: Case, **types: Any) -> list[Any]:
        """Those buffers of the lesson's `tuned` variant."""
        with tempfile.TemporaryDirectory() as folder:
            files = {f"{folder}/{name}": dtype for name, dtype in types.items()}
            self.product(["inputs", lesson, "tuned", *files, *case.options()])
            return [torch.as_tensor(np.fromfile(file, dtype)) for file, dtype in files.items()]

    def offered(self, job: int, case: Case, **buffers: Any) -> Iterator[tuple[str, Call, bool]]:
        """Each library's calls, with their names and whether they leave empty rows out."""
        problem = Problem(
            job=job,
            dtype=list(DTYPES).index(case.dtype),
            op=list(OPS).index(case.op),
            n=len(buffers["input"]),
            rows=len(buffers["out"]),
            scratch=self.scratch.data_ptr(),
            scratch_bytes=len(self.scratch),
            stream=self.stream.ptr,
            **{name: buffer.data_ptr() for name, buffer in buffers.items()},
        )
        for library in self.libraries:
            for peer in range(library.prepare(ctypes.byref(problem))):
                buffers["out"].fill_(-7)
                yield library.name(peer).decode(), partial(library.call, peer), library.skips_empty_rows(peer)

    @staticmethod
    def judged(times: Times, name: str, us: float | None, is_right: Any, case: Case) -> None:
        """Keeps the best of a call's tunings."""
        if not is_right.all():
            raise SystemExit(f"{name} is wrong on {case.label()}")
        if us:
            times[name] = min(us, times.get(name, us))

    def array_peers(self, case: Case) -> Times:
        values, times = random_values(case.n, case), Times()
        out, array = torch.empty(1, dtype=values.dtype), cp.from_dlpack(values)
        expected = OPS[case.op](values.double())
        allowed = TOLERANCE[case.dtype] * values.abs().sum(dtype=torch.float64) * (case.op == "sum")
        for name, call, _ in self.offered(ARRAY, case, input=values, out=out):
            self.judged(times, name, self.stopwatch.gpu_us(call), (out - expected).abs() <= allowed, case)
        # Otherwise both would widen a sum of integers.
        in_torch, in_cupy = ({"dtype": of.dtype} if case.op == "sum" else {} for of in (values, array))
        for name, call in [
            ("PyTorch", partial(OPS[case.op], values, **in_torch)),
            ("CuPy", partial(getattr(array, case.op), **in_cupy)),
        ]:
            self.judged(
                times, name, self.stopwatch.gpu_us(call), abs(float(call()) - expected) <= allowed, case
            )
        return times

    def row_peers(self, case: Case) -> Times:
        [offsets] = self.inputs("work-stealing", case, offsets=np.int64)
        values, filled, times = random_values(int(offsets[-1]), case), offsets.diff() > 0, Times()
        by_row = partial(torch.segment_reduce, offsets=offsets, unsafe=True)
        expected = by_row(values.double(), case.op)[filled]
        allowed = TOLERANCE[case.dtype] * by_row(values.double().abs(), "sum")[filled] * (case.op == "sum")
        out = torch.empty(len(filled), dtype=values.dtype)
        buffers = {
            "offsets": offsets.int(),
            "keys": torch.repeat_interleave(offsets.diff()).int(),
            "columns": torch.zeros(len(values), dtype=torch.int32),
            "ones": torch.ones_like(values),
        }
        for name, call, is_packed in self.offered(ROWS, case, input=values, out=out, **buffers):
            us = self.stopwatch.gpu_us(call)
            got = out[: len(expected)] if is_packed else out[filled]
            self.judged(times, name, us, (got - expected).abs() <= allowed, case)
        if case.dtype != "i32":
            call = partial(by_row, values, case.op)
            is_right = (call()[filled] - expected).abs() <= allowed
            self.judged(times, "PyTorch", self.stopwatch.gpu_us(call), is_right, case)
        return times

    def pagerank_peers(self, case: Case) -> Times:
        offsets, sources, degrees = self.inputs(
            "pagerank", case, offsets=np.int64, sources=np.int32, degrees=np.int32
        )
        weights, out, times = 1 / degrees[sources].double(), torch.empty(len(degrees)), Times()
        buffers = {"input": weights.float(), "offsets": offsets.int(), "columns": sources, "degrees": degrees}
        for name, call, _ in self.offered(PAGERANK, case, out=out, **buffers):
            us = self.stopwatch.wall_us(call)
            # Settled ranks hardly move in one more round.
            sums = torch.segment_reduce(out[sources] * weights, "sum", offsets=offsets, unsafe=True)
            following = 0.85 * sums + (0.15 + 0.85 * out[degrees == 0].sum()) / len(out)
            self.judged(times, name, us, (following - out).abs().sum() < 2e-5, case)
        return times

    def table(
        self, cases: list[Case], peers: Callable[[Case], Times], lesson: str, variants: list[str], clock: str
    ) -> None:
        names: list[str] = []
        for case in cases:
            times = peers(case)
            if not names:
                names = list(times)
                row(["Case", *names, *variants], heading=True)
            torch.cuda.empty_cache()
            fastest, ours = min(times.values()), self.ours(lesson, variants, case.options(), clock)
            cells = [f"{times[name]:,.1f}" if name in times else "" for name in names]
            row([case.label(), *cells, *(f"{us:,.1f} ({fastest / us:.2f}×)" for us in ours)])

    def tiles(self) -> None:
        row(["Tiles", *SCHEDULERS], heading=True)
        for knobs in (["cost=even"], ["cost=clustered"], ["cost=rare"], ["cost=rare", "prologue=2048"]):
            row(
                [
                    " ".join(knobs),
                    *(f"{us:,.0f}" for us in self.ours("work-stealing", SCHEDULERS, settings(knobs))),
                ]
            )

    def steal_options(self) -> None:
        row(["Histogram, 2^25 keys", "µs"], heading=True)
        row(["no stealing", f"{self.ours('work-stealing', ['histogram-plain'], [])[0]:,.1f}"])
        options = [
            "stages=1",
            "stages=2",
            "stages=4",
            "leader_thread=255",
            "state=caller",
            "cluster=2",
            "cluster=8",
        ]
        for knobs in [*options, "cluster=8 order=relaxed", "cluster=8 leader_block=7"]:
            row([knobs, f"{self.ours('work-stealing', ['histogram'], settings(knobs.split()))[0]:,.1f}"])


def row(cells: list[str], heading: bool = False) -> None:
    line = "| " + " | ".join(cells) + " |"
    print(f"\n{line}\n|---|{'--:|' * (len(cells) - 1)}" if heading else line, flush=True)


def random_values(n: int, case: Case) -> Any:
    return ((torch.rand(n) * 2 - 1) * (1000 if case.dtype == "i32" else 1)).to(DTYPES[case.dtype])


def build_peers(folder: Path, cccl: Path | None) -> Path:
    library = folder / "peers.so"
    includes = [f"-I{cccl}"] if cccl else []
    command = ["nvcc", "-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", *includes, "-lcusparse"]
    subprocess.run([*command, "-o", str(library), str(ROOT / "benches/peers.cu")], check=True)
    return library


def main() -> None:
    parts = ["arrays", "rows", "pagerank", "schedulers"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cuda-lessons")
    parser.add_argument("--cccl", type=Path, help="the folder holding cub/ and cuda/, in place of nvcc's own")
    parser.add_argument("--built", type=Path, help="benches/peers.cu, already built")
    parser.add_argument("--also", type=Path, nargs="+", default=[], help="more peers: see peers.cuh")
    parser.add_argument("--graphs", type=Path, nargs="+", default=[], help="files to add as cases")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = [args.built or build_peers(Path(folder), args.cccl), *args.also]
        libraries = [ctypes.CDLL(str(path.resolve())) for path in paths]
    for library in libraries:
        library.name.restype = ctypes.c_char_p
    bench, cub = Bench(args.binary, libraries), libraries[0].cub_version()
    print(
        f"{torch.cuda.get_device_name()}; CUB {cub // 100_000}.{cub // 100 % 1000}, "
        f"PyTorch {torch.__version__}, CuPy {cp.__version__}"
    )
    files = [Case(graph=path) for path in args.graphs]
    if "arrays" in args.only:
        bench.table(
            ARRAY_CASES, bench.array_peers, "showdown", ["atomics", "last-block", "grid-sync"], "timing"
        )
    if "rows" in args.only:
        variants = ["merge-path", "claimed-pieces", "child-grids"]
        bench.table(ROW_CASES + files, bench.row_peers, "showdown", variants, "timing")
    if "pagerank" in args.only:
        bench.table(GRAPH_CASES + files, bench.pagerank_peers, "pagerank", DECIDERS, "wall")
    if "schedulers" in args.only:
        bench.tiles()
        bench.steal_options()


if __name__ == "__main__":
    main()
