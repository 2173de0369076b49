"""Measures the benchmarks, and rewrites docs/performance.md."""

from __future__ import annotations

import argparse
import dataclasses
import multiprocessing
import textwrap
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from typing import Any

from benchmarks import chart, hardware, page, peers, records
from benchmarks.case import Case
from benchmarks.cases import CASES, applications
from benchmarks.hardware import AREA, BOARDS, SWEEP, Row
from benchmarks.markdown import verdict
from benchmarks.studies import PEERS, SPEEDS, STUDIES, Study

_APPLICATIONS = (*applications.LARGE, *applications.SMALL)
DESIGNS = {
    case.name: case for case in (*CASES, *_APPLICATIONS, *peers.CASES, *AREA, *SWEEP, *BOARDS)
}
PAGE = records.ROOT / "docs" / "performance.md"


def _work(job: Callable[[Case], Row], name: str) -> dict[str, Any]:
    """A kernel cannot be pickled, so a case travels by name, and a row without its case."""
    row = job(DESIGNS[name])
    return {f.name: getattr(row, f.name) for f in dataclasses.fields(row) if f.name != "case"}


def _rows(job: Callable[[Case], Row], names: Sequence[str], jobs: int) -> Iterator[Row]:
    """In the order in which they finish."""
    if jobs == 1:
        yield from (job(DESIGNS[name]) for name in names)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        futures = {pool.submit(_work, job, name): DESIGNS[name] for name in names}
        for future in as_completed(futures):
            yield Row(futures[future], **future.result())
    finally:
        pool.shutdown(cancel_futures=True)


def _show(name: str, text: str, details: Sequence[str] = ()) -> None:
    lines = [f"{name:26}{text}", *(textwrap.indent(each.strip("\n"), "    ") for each in details)]
    print("\n".join(lines), flush=True)


def _show_row(row: Row) -> bool:
    """Returns whether all is well with it."""
    parts, details = [], list(row.errors)
    if timing := row.timing:
        parts.append(
            f"{timing.cycles:9,} / {timing.floor:7,} = {timing.ratio:6.3f}  II {timing.ii}  "
            f"target {page.target(row.case)} {verdict(row.cycles_met):6}"
        )
    if row.placed:
        parts.append(str(row.placed))
        if not row.clock_met:
            details.append(row.placed.critical_path)
    _show(row.case.name, "  ".join([*parts, "FAILED"] if row.errors else parts), details)
    return not row.errors and False not in (row.cycles_met, row.clock_met)


def _run_study(study: Study) -> bool:
    try:
        figures = study.measure()
    except Exception as error:
        _show(study.name, "FAILED", [hardware.describe_failure(error)])
        return False
    ratios = [(speed, figures[speed.figure]) for speed in SPEEDS if speed.study == study]
    lines = [f"{speed.what}: {n:.2f} {verdict(speed.met(n))}" for speed, n in ratios]
    _show(study.name, "", lines or [str(each) for each in figures])
    return all(speed.met(ratio) for speed, ratio in ratios)


def _parse() -> argparse.Namespace:
    everything: list[Case | Study] = [*DESIGNS.values(), *STUDIES]
    known = sorted({word for each in everything for word in (each.name, each.kind)})
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        choices=known,
        default=known,
        metavar="NAME_OR_KIND",
        help="of: %(choices)s",
    )
    parser.add_argument("--no-place", action="store_true", help="skip place and route")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="designs at a time")
    parser.add_argument("--no-write", action="store_true", help="leave the page alone")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments


def main() -> int:
    arguments = _parse()
    place = not arguments.no_place

    def wanted(each: Case | Study) -> bool:
        return each.name in arguments.only or each.kind in arguments.only

    names = [case.name for case in DESIGNS.values() if wanted(case) and (place or case.simulated)]
    rows, bad = {}, []
    for row in _rows(partial(hardware.measure, place=place), names, arguments.jobs):
        rows[row.case.name] = row
        if not _show_row(row):
            bad.append(row.case.name)
    for what, figure, met in page.area_targets(rows):
        if met is not None:
            _show("area", f"{what}: {figure} {verdict(met)}")
        if met is False:
            bad.append("area")
    # These come last, and one at a time, as they time the machine.
    for study in STUDIES:
        if wanted(study) and (place or not study.places) and not _run_study(study):
            bad.append(study.name)
    if (figures := PEERS.recall()) and all(case.name in rows for case in peers.CASES):
        bad += peers.missed(figures, rows)

    if not arguments.no_write:
        others = [name for name in DESIGNS if name not in rows]
        rows |= {row.case.name: row for row in _rows(hardware.recall, others, arguments.jobs)}
        PAGE.write_text(page.render(rows), "utf-8")
        examples = {case.name: rows[case.name] for case in CASES}
        PAGE.with_name(page.CHART).write_text(chart.render(examples), "utf-8")
        print(f"wrote {PAGE.relative_to(records.ROOT)}")
    if bad:
        print(f"failed or missed: {' '.join(dict.fromkeys(bad))}")
    return 1 if bad else 0
