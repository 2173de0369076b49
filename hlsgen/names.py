"""Python names as identifiers that Verilog, SystemVerilog and C accept."""

from __future__ import annotations

import re

# IEEE 1800-2023 Annex B, which includes Verilog's; then Icarus's extensions and the built-in
# package and classes, which Verilator refuses as names.
_RESERVED_WORDS = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class
clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign
default defparam design disable dist do edge else end endcase endchecker endclass endclocking
endconfig endfunction endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram
endproperty endsequence endspecify endtable endtask enum event eventually expect export extends
extern final first_match for force foreach forever fork forkjoin function generate genvar global
highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies import incdir include
initial inout input inside instance int integer interconnect interface intersect join join_any
join_none large let liblist library local localparam logic longint macromodule matches medium
modport module nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or
output package packed parameter pmos posedge primitive priority program property protected pull0
pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence
rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos rtran rtranif0
rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared sequence shortint shortreal
showcancelled signed small soft solve specify specparam static string strong strong0 strong1 struct
super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time
timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union
unique unique0 unsigned until until_with untyped use uwire var vectored virtual void wait wait_order
wand weak weak0 weak1 while wildcard wire with within wor xnor xor
bool wone wreal
mailbox process semaphore std TOP
"""
RESERVED = frozenset(_RESERVED_WORDS.split())


def ascii_name(text: str) -> str:
    """`text` in letters, digits and underscores: `größe` is `gru00f6u00dfe`."""
    spelled = re.sub(r"[^\x00-\x7f]", lambda match: f"u{ord(match[0]):04x}", text)
    return re.sub(r"\W", "_", spelled)


def module_name(text: str) -> str:
    """`text` as a plain Verilog identifier; one that is legal already is unchanged."""
    name = ascii_name(text)
    if name in RESERVED:
        return f"{name}_"
    return name if name.isidentifier() else f"_{name}"


def claim(name: str, taken: set[str]) -> str:
    """`name`, numbered if it is in `taken`; the result is added to `taken`."""
    unique, number = name, 1
    while unique in taken:
        number += 1
        unique = f"{name}_{number}"
    taken.add(unique)
    return unique
