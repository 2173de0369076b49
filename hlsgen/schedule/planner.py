"""From a kernel's program to its plan."""

from __future__ import annotations

import hashlib

from hlsgen.garbage import uncollected
from hlsgen.ir import Array, Program, Region, Space
from hlsgen.ir import opcodes as oc
from hlsgen.ir.printer import format_program
from hlsgen.names import module_name
from hlsgen.options import Options
from hlsgen.passes import expand, prepare
from hlsgen.passes.float_sums import relaxable_loops
from hlsgen.schedule import token_ops as t
from hlsgen.schedule.delay_lines import add_delay_lines
from hlsgen.schedule.delays import Delays
from hlsgen.schedule.graph import by_second, prune, sort_region
from hlsgen.schedule.interface import Interface, Setting
from hlsgen.schedule.intervals import fill_long_rings, summarize
from hlsgen.schedule.lowering import Lowering
from hlsgen.schedule.merge_ports import merge_ports
from hlsgen.schedule.notes import take_notes
from hlsgen.schedule.plan import Plan, Stage
from hlsgen.schedule.probes import choose_probes
from hlsgen.schedule.setup import settle, take_setup
from hlsgen.schedule.staging import Stager
from hlsgen.schedule.stalls import add_skid_buffers, drop_idle_channels
from hlsgen.schedule.widths import find_widths

CAUTIONS = (1, 0.9, 0.65)  # the share of a cycle that logic may take, in each try at a bitstream
_LARGE = 2500  # operations, in all lanes, beyond which wires are longer
_FAST = 100  # MHz, beyond which wires take most of a cycle


@uncollected()
def make_plan(program: Program, options: Options, caution: int = 0) -> Plan:
    """`caution` picks one of `CAUTIONS`. The design's id stays the same."""
    if program.is_task:
        options = options.override(simd=1, compute_units=1)
    prepared = prepare(program, options)
    lowering = Lowering(expand(prepared, options), options)
    body, b = lowering.run().body, lowering.b
    sort_region(body, by_second(b.edges))
    lowering.merged = merge_ports(b, body)
    edges = prune(body, b.edges)
    sort_region(body, by_second(edges))

    widths = find_widths(body, b)
    disjoint = {op for op in body.walk() if op.code is oc.ADD and b.facts.disjoint(*op.args)}
    settings = _settings(program, body)
    origins = {result: op.code.name for op in body.walk() for result in op.results}
    notes = take_notes(prepared, lowering)
    setup, constant = take_setup(body, options.simd)
    delays = Delays(
        options, b.facts, lambda x: widths[x].bits if x in widths else b.facts.bits(x), constant
    )
    fixed = {op.result for op in setup} | constant.keys()
    size = sum(widths[x].lanes for op in body.walk() for x in op.results)
    if size > _LARGE or options.clock > _FAST:
        delays.slack *= 2
    delays.budget = max(delays.budget * CAUTIONS[caution], delays.family.lut)
    stager = Stager(body, edges, fixed, widths, delays)
    main, _ = stager.cut(body, {})
    for stages in (main, stager.unit):
        add_skid_buffers(stages, widths, options.clock)
        drop_idle_channels(stages)
        add_delay_lines(stages, widths, options)
    fill_long_rings(lowering, stager.unit or main)

    strict = set() if options.fp_relaxed else relaxable_loops(prepared)
    loops = [
        summarize(loop, lowering, stager.unit or main, loop.span in strict)
        for loop in lowering.built
    ]
    probes = (
        choose_probes(stager.unit or main, lowering, widths, fixed) if options.profile else None
    )
    counters = probes.counters if probes else []
    cached = [x for x in program.params if isinstance(x, Array) and x in lowering.accesses.atomic]
    interface = Interface(
        name=module_name(options.name or program.name),
        id=_fingerprint(program, options),
        bus_width=options.bus,
        id_width=_id_width(main + stager.unit, options, len(cached)),
        settings=settings,
        faults=tuple(lowering.faults),
        folders=lowering.folders,
        counters=tuple(name for counter in counters for name in counter.registers),
        activity_bits=2 * len(probes.stages) if probes else 0,
    )
    settled, settling_cycles = settle(setup, delays)
    return Plan(
        program=program,
        options=options,
        interface=interface,
        setup=setup,
        lane_constants=constant,
        static=fixed,
        settled=settled,
        settling_cycles=settling_cycles,
        main=main,
        unit=stager.unit,
        widths=widths,
        varying=b.varying,
        disjoint=disjoint,
        origins=origins,
        loops=loops,
        notes=notes,
        probes=probes,
    )


def _settings(program: Program, body: Region) -> tuple[Setting, ...]:
    read = {op.attr: op.result.type.bits for op in body.walk() if op.code is t.SETTING}
    ports = [op.attr for op in body.walk() if op.code is t.REQUEST]
    read.update(
        {f"arg_{port.array.name}": 32 for port in ports if port.array.space is Space.GLOBAL}
    )
    names = [
        f"{size}_{d}" for size in ("global_size", "local_size", "num_groups") for d in range(3)
    ]
    for param in program.params:
        names += [f"arg_{param.name}", *(f"shape_{param.name}_{d}" for d in range(4))]
    return tuple(Setting(name, read[name]) for name in names if name in read)


def _id_width(stages: list[Stage], options: Options, caches: int) -> int:
    kinds = [
        op.attr.kind
        for stage in stages
        for op in stage.ops
        if op.code is t.REQUEST and not op.attr.shared
    ]
    copies = (
        options.compute_units if any(op.code is t.SPREAD for s in stages for op in s.ops) else 1
    )
    units = max(kinds.count("load"), kinds.count("store")) * copies + caches
    return max((units - 1).bit_length(), 1)


def _fingerprint(program: Program, options: Options) -> int:
    options = options.override(bus_width=options.bus)
    digest = hashlib.sha256(f"{format_program(program)}{options}".encode())
    for op in program.body.walk():
        if op.code is oc.LOAD and op.attr.contents is not None:
            digest.update(op.attr.contents.tobytes())
    return int.from_bytes(digest.digest()[:4])
