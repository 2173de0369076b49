import numpy as np

import hlsgen as hg
from hlsgen import launch, options
from hlsgen.frontend import limits

PAGE = "docs/language.md"


def test_the_kernels_compute_and_the_limits_are_the_real_ones(page):
    image = np.arange(12, dtype=np.uint8).reshape(3, 4)
    out = np.zeros_like(image)
    hg.emulate(page.names["threshold"], image, out, 5, global_size=(4, 3))
    np.testing.assert_array_equal(out, np.where(image > 5, 255, 0))
    total = np.int32([0])
    hg.emulate(page.names["total"], np.int32([1, 2, 4]), total)
    assert total[0] == 7
    numbers = np.float32([1.5, -2])
    hg.emulate(page.names["double"], numbers, global_size=2)
    assert numbers.tolist() == [3, -4]

    rows = page.path.read_text("utf-8").partition("## Limits")[2].splitlines()
    for start, figure in {
        "operations": f"{limits.MAX_OPERATIONS:,} each",
        "an unroll factor": f"{limits.MAX_UNROLL_FACTOR:,} ",
        "branches": f"{limits.MAX_NESTING} ",
        "expressions": f"{limits.MAX_EXPRESSION_DEPTH} ",
        "helpers": f"{limits.MAX_CALL_DEPTH} deep",
        "elements of a ROM": f"{limits.MAX_ON_CHIP_ELEMENTS:,} ",
        "all ROMs": f"{limits.MAX_ON_CHIP_BYTES >> 20} MiB",
        "bits of a constant": f"{limits.MAX_CONSTANT_BITS:,} ",
        "the arrays": f"{launch.PORT_BYTES >> 30} GiB",
        "work-items in a group": f"{options.MAX_GROUP_SIZE:,};",
    }.items():
        (row,) = (row for row in rows if row.startswith(f"| {start}"))
        assert f"| {figure}" in row
