"""Times itemsim's engines and interfaces beside their peers, after checking that the answers agree.

Each line gives the best time, the lead over the fastest peer, the process's peak memory and the stages.
"""

from __future__ import annotations

import argparse
import os
import platform
import re
import sys
from pathlib import Path

from agreement import difference
from cases import Case, suites
from contenders import Bench
from processes import Failed, Unavailable, execute
from results import Entry, Row, growth_line, row_lines, save
from workspace import Workspace

BUILD = Path(__file__).resolve().parent.parent / "build"
ENGINES = ["cpu", "gpu", "cusparse", "auto"]
AVX2_LIBRARY = "libitemsim_avx2.so"  # beside the driver
# NumPy ignores the names that it does not know: it has X86_V4 since 2.4, and had the AVX512 names before.
AVX2_VARIABLES = {
    "ARROW_USER_SIMD_LEVEL": "AVX2",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512CD,-AVX512BW,-AVX512DQ,-AVX512VL",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}


def words(text: str) -> list[str]:
    return text.split(",")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join(suites(1, None))
    add = parser.add_argument
    add("--suites", type=words, default=["main", "whole"], help=f"some of {names}, or all (main,whole)")
    add("--shapes", type=words, help="only these shapes, or these folders of --logs")
    add("--match", default="", help="only cases whose title matches this regular expression")
    add("--only", default="", help="only contenders whose name matches this regular expression")
    add("--scale", type=float, default=1, help="multiplies the users of the shapes larger than movies-1m (1)")
    add("--logs", type=Path, help="a folder that holds public logs, for the suites real, cosine and estimates")
    add("--engines", type=words, help="Python runs the first (all that the machine has)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for every contender (every core)")
    add("--avx2", action="store_true", help="holds every contender to AVX2, on a processor that has AVX-512")
    add("--repeats", type=int, default=3, help="the best of this many runs counts (3)")
    add("--patience", type=float, default=10, help="seconds after which a contender is not run again (10)")
    add("--timeout", type=float, default=600, help="seconds after which a contender is cut off (600)")
    add("--program", type=Path, default=BUILD / "itemsim")
    add("--driver", type=Path, default=BUILD / "itemsim_bench", help="built with -DITEMSIM_BENCH=ON")
    add("--python", type=Path, default=sys.executable, help="a Python that has the itemsim package (this one)")
    add("--peer-python", type=Path, default=sys.executable, help="a Python that has the peers (this one)")
    add("--work", type=Path, default=BUILD / "bench-data", help="keeps the generated logs between runs")
    add("--save", type=Path, help="writes the results as JSON, for chart.py")
    arguments = parser.parse_args()
    for path in (arguments.program, arguments.driver):
        if not path.exists():
            parser.error(f"there is no {path}; configure with -DITEMSIM_BENCH=ON and build")
    if arguments.suites == ["all"]:
        arguments.suites = list(suites(1, None))
    for name in set(arguments.suites) - set(suites(1, None)):
        parser.error(f"'{name}' is not one of {names}")
    return arguments


def instruction_set(driver: Path) -> str:
    """The best that Highway may use, by Highway's name for it."""
    return execute([driver, "simd"]).out


def hold_to_avx2(driver: Path) -> None:
    """In every process that is started from now on."""
    os.environ.update(AVX2_VARIABLES, LD_PRELOAD=str(driver.resolve().with_name(AVX2_LIBRARY)))
    if (found := instruction_set(driver)) != "AVX2":
        sys.exit(f"--avx2 needs AVX2, {AVX2_LIBRARY} and a shared Highway library, but the driver uses {found}")


def describe_machine(simd: str, threads: int, gpu: bool) -> dict[str, object]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cards = sorted(Path("/proc/driver/nvidia/gpus").glob("*/information")) if gpu else []
    card = re.search(r"Model:\s*(.*)", cards[0].read_text()) if cards else None
    cpu = model[1] if model else platform.machine()
    return {"cpu": cpu, "simd": simd, "threads": threads, "gpu": card[1] if card else gpu}


def run_case(bench: Bench, suite: str, case: Case, only: str) -> Row:
    file = bench.inputs(case)["log"]
    row = Row(suite, case.log.shape, case.title, bench.workspace.counts(file), [])
    answers = []
    for contender in bench.contenders(case):
        if not re.search(only, contender.name):
            continue
        entry = Entry(contender.name, contender.peer)
        row.entries.append(entry)
        try:
            timing = contender.run()
        except (Unavailable, Failed) as reason:
            entry.note, entry.wrong = str(reason), isinstance(reason, Failed) and not contender.peer
            continue
        answers.append(timing.answer)
        if fault := difference(answers[0], timing.answer):
            entry.note, entry.wrong = fault, True
            continue
        entry.seconds, entry.peak_bytes, entry.stages = timing.seconds, timing.peak_bytes, timing.stages
        entry.note = f"chose {timing.engine}" if contender.name.endswith("auto") else timing.note
    return row


def main() -> int:
    arguments = parse_arguments()
    arguments.work.mkdir(parents=True, exist_ok=True)
    if arguments.avx2:
        hold_to_avx2(arguments.driver)
    obstacle = execute([arguments.driver, "gpu"]).out
    if obstacle:
        print(f"The GPU engines are not measured: {obstacle}")
    bench = Bench(
        Workspace(arguments.work, arguments.program, arguments.driver),
        arguments.python,
        arguments.peer_python,
        arguments.engines or (["cpu"] if obstacle else ENGINES),
        arguments.threads,
        arguments.repeats,
        arguments.patience,
        arguments.timeout,
    )
    machine = describe_machine(instruction_set(arguments.driver), arguments.threads, not obstacle)
    print(", ".join(f"{name}: {value}" for name, value in machine.items() if value))

    rows: list[Row] = []
    for suite in arguments.suites:
        cases = [
            case
            for case in suites(arguments.scale, arguments.logs)[suite]
            if case.log.shape in (arguments.shapes or [case.log.shape]) and re.search(arguments.match, case.title)
        ]
        print(f"\n== {suite} ==" + ("" if cases else "\nskipped: no case is selected (see --shapes and --logs)"))
        for case in cases:
            try:
                rows.append(run_case(bench, suite, case, arguments.only))
            except Unavailable as reason:
                print(f"{case.title}\n  skipped: {reason}")
                continue
            print("\n".join(row_lines(rows[-1])), flush=True)
            pair = [row for row in rows if (row.suite, row.shape) == ("growth", case.log.shape) and row.entries]
            if suite == "growth" and len(pair) == 2:
                print(growth_line(*pair))
            if arguments.save:
                save(arguments.save, machine, rows)
    return int(any(entry.wrong for row in rows for entry in row.entries))


if __name__ == "__main__":
    sys.exit(main())
