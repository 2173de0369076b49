"""Every example, with its inputs, its expected result and its floor."""

from benchmarks.cases import applications, filters, floats, irregular, loops, streams, work_groups

CASES = tuple(
    case
    for module in (streams, loops, work_groups, floats, filters, irregular, applications)
    for case in module.CASES
)
