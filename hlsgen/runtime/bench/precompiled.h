// The headers that every Verilated design includes, parsed once for all of them.
#include "svdpi.h"
#include "verilated.h"
#include "verilated_dpi.h"
#include "verilated_syms.h"
#include "verilated_vcd_c.h"
#include "verilated_vpi.h"
