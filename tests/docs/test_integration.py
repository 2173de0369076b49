import ctypes
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
from amaranth import Fragment, Module
from amaranth.lib import wiring

import hlsgen as hg
from examples.vector_add import vector_add
from hlsgen.runtime import Image
from hlsgen.runtime.device import DONE, START

PAGE = "docs/integration.md"


def prepare(page):
    design = hg.compile(vector_add)
    design.write("build")
    memory = SimpleNamespace(bus=design.component.m_axi.signature.flip().create())
    page.names |= {"design": design, "m": Module(), "wiring": wiring, "memory": memory}


def test_the_core_elaborates_in_amaranth_and_the_c_function_launches_it(page):
    names = [name for _, name, _ in Fragment.get(page.names["m"], None).subfragments]
    assert names == ["core"]

    design, a = page.names["design"], np.arange(16, dtype="<i4")
    interface, core = design.plan.interface, (ctypes.c_uint32 * 64)()
    image = Image(interface, lambda: design.verilog)
    with (
        hg.Simulator("icarus").connect(image, 256, [range(192, 256)]) as link,
        ThreadPoolExecutor() as processor,
    ):
        link.write_memory(64, np.concatenate([a, 7 * a]).view(np.uint8))
        returned = processor.submit(page.library.add, core, 64, 128, 192, len(a))
        try:  # `core` is plain memory, so this passes on what the function writes there
            while core[0] != START and not returned.done():
                time.sleep(0.001)
            settings = (interface.registers[each.name] for each in interface.settings)
            _, core[2] = link.execute({offset: core[offset // 4] for offset in settings}, 1000)
        finally:
            core[0] = DONE
        assert returned.result() == 0
        np.testing.assert_array_equal(link.read_memory(192, 64).view("<i4"), 8 * a)
