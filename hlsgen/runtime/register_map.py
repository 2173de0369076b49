"""The register map as JSON for programs, and as a C header for firmware."""

from __future__ import annotations

import json
import re

from hlsgen.names import ascii_name, claim
from hlsgen.schedule.interface import Interface


def as_json(interface: Interface) -> str:
    description = {
        "name": interface.name,
        "id": interface.id,
        "bus_width": interface.bus_width,
        "id_width": interface.id_width,
        "faults": {str(number): text for number, text in enumerate(interface.faults, 1)},
        "registers": interface.registers,
    }
    return json.dumps(description, indent=2) + "\n"


def as_header(interface: Interface) -> str:
    prefix = ascii_name(interface.name).upper()
    wide = {setting.name for setting in interface.settings if setting.bits > 32}
    taken: set[str] = set()
    registers = [
        f"#define {prefix}_{claim(ascii_name(name).upper(), taken)} 0x{offset:03x}u"
        f" /* {_printable(name)}{': two words, the low one first' * (name in wide)} */"
        for name, offset in interface.registers.items()
    ]
    faults = [
        f"    case {n}: return {_c_string(text)};" for n, text in enumerate(interface.faults, 1)
    ]
    lines = [
        f"/* The registers of {interface.name}. Written by hlsgen. */",
        f"#ifndef HLSGEN_{interface.name}_H",
        f"#define HLSGEN_{interface.name}_H",
        "",
        "/* Byte offsets of 32-bit registers. */",
        *registers,
        "",
        f"#define {prefix}_CONTROL_START 0x1u /* write to start */",
        f"#define {prefix}_CONTROL_DONE 0x2u /* write to clear */",
        f"#define {prefix}_CONTROL_IDLE 0x4u",
        f"#define {prefix}_ID_VALUE 0x{interface.id:08x}u /* what the id register reads */",
        f"#define {prefix}_ARRAY_ALIGNMENT 64u",
        "",
        "/* What a value of the fault register means. */",
        f"static inline const char *{interface.name}_fault_text(unsigned long fault)",
        "{",
        "    switch (fault) {",
        '    case 0: return "no fault";',
        *faults,
        '    default: return "unknown fault";',
        "    }",
        "}",
        "",
        "#endif",
    ]
    return "\n".join(lines) + "\n"


def _printable(name: str) -> str:
    return name.encode("ascii", "backslashreplace").decode()


def _c_string(text: str) -> str:
    """UTF-8 in a string literal of plain ASCII. `?` is escaped, as it can begin a trigraph."""
    data = text.encode(errors="backslashreplace")
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda match: b"\\%03o" % match[0][0], data)
    return f'"{escaped.decode()}"'
