"""The long form: python -m tests.random_kernels --seeds 0:1000 --stage passes --without while"""

import argparse
import functools
import sys
from collections import Counter

from .generator import FEATURES, generate, launches
from .shrink import shrink
from .stages import STAGES, check, first_failure, report


def seed_range(text):
    first, _, stop = text.partition(":")
    return range(int(first), int(stop or int(first) + 1))


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="python -m tests.random_kernels",
        description="Compares random kernels with plain Python, and shrinks those that differ.",
        epilog="features:\n" + "\n".join(f"  {name:13}{text}" for name, text in FEATURES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--seeds", type=seed_range, default=range(100), metavar="A:B", help="B is left out")
    add("--stage", choices=STAGES, default="emulator")
    add("--without", nargs="+", choices=FEATURES, default=[], metavar="FEATURE", action="extend")
    add("--always", nargs="+", choices=FEATURES, default=[], metavar="FEATURE", action="extend",
        help="features that only some kernels draw: give them to every kernel")  # fmt: skip
    add("--simulator", choices=["icarus", "verilator"], default="icarus")
    add("--launches", type=int, help="of each kernel: 3 in Verilog, otherwise 1")
    add("--shrink-seconds", type=float, default=60, help="for each failure that is shown")
    add("--examples", type=int, default=1, help="how many failures of each kind to show")
    add("--show", action="store_true", help="print each kernel before it runs")
    arguments = parser.parse_args()
    if {"kernels", "tasks"} <= set(arguments.without):
        parser.error("nothing is left without both kernels and tasks")
    return arguments


def main():
    arguments = parse_arguments()
    stage = STAGES[arguments.stage]
    if arguments.stage == "verilog":
        stage = functools.partial(stage, simulator=arguments.simulator)
    run = functools.partial(check, stage=stage)
    count = arguments.launches or (3 if arguments.stage == "verilog" else 1)
    failures = Counter()
    for seed in arguments.seeds:
        case = generate(seed, FEATURES.keys() - arguments.without, arguments.always)
        if arguments.show:
            print(f"# seed {seed}\n{case.source}", flush=True)
        if found := first_failure(launches(case, count), run):
            case, failure = found
            failures[failure.kind] += 1
            print(f"# seed {seed}: {failure.kind}", flush=True)
            if failures[failure.kind] <= arguments.examples:
                print(report(*shrink(case, failure, run, arguments.shrink_seconds)), "\n")
    print(f"# {failures.total()} of {len(arguments.seeds)} failed")
    for kind, times in failures.most_common():
        print(f"#   {times} {kind}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
