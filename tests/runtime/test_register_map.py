import json

from hlsgen.runtime.register_map import as_header, as_json
from hlsgen.schedule.interface import Interface, Setting
from hlsgen.tools import run_tool

NAMES = ["arg_größe", "arg_a", "arg_A", "arg_a_2", "arg_input"]
FAULTS = ("a bus error", 'C:\\né "x".py:3: */ ??/ %s\n7')
INTERFACE = Interface("core", 0xDEADBEEF, 64, 3, tuple(Setting(n, 64) for n in NAMES), FAULTS)


def test_json_has_the_users_own_names():
    described = json.loads(as_json(INTERFACE))
    assert described["registers"] == {
        **{"control": 0, "id": 4, "fault": 8, "cycles": 12},
        **{name: 16 + 8 * n for n, name in enumerate(NAMES)},
    }
    assert described["faults"] == {"1": FAULTS[0], "2": FAULTS[1]}
    assert (described["name"], described["bus_width"], described["id_width"]) == ("core", 64, 3)


def test_header_is_strict_c_with_a_distinct_macro_for_each_register(tmp_path):
    (tmp_path / "core.h").write_text(as_header(INTERFACE), "ascii")
    (tmp_path / "main.c").write_text(r"""
        #include <stdio.h>
        #include "core.h"
        #include "core.h"
        int main(void) {
            printf("%u %u %u %u %u %x %s", CORE_ARG_GRU00F6U00DFE, CORE_ARG_A, CORE_ARG_A_2,
                   CORE_ARG_A_2_2, CORE_ARG_INPUT, CORE_ID_VALUE, core_fault_text(2));
        }
    """)
    run_tool("cc", ["cc", "-std=c99", "-pedantic", "-Wall", "-Werror", "main.c"], folder=tmp_path)
    assert run_tool("a.out", [tmp_path / "a.out"]) == f"16 24 32 40 48 deadbeef {FAULTS[1]}"
