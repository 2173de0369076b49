// Runs the testbench under cocotb. While a command is in progress the clock ticks in a bare loop,
// which is several times faster than serving VPI callbacks at every edge.
#include "Vtop.h"

extern "C" void vlog_startup_routines_bootstrap();

int main(int argc, char** argv) {
    VerilatedContext& context = *Verilated::defaultContextp();
    context.commandArgs(argc, argv);
    context.fatalOnVpiError(false);
    context.threads(1);
    context.traceEverOn(HLSGEN_TRACE);
    Vtop top{&context, ""};
#if HLSGEN_TRACE
    VerilatedVcdC trace;
    top.trace(&trace, 99);
    trace.open("trace.vcd");
#endif
    const auto edge = [&](bool level) {
        top.clk = level;
        context.timeInc(5);
        top.eval();
#if HLSGEN_TRACE
        trace.dump(context.time());
#endif
    };

    top.eval();
    vlog_startup_routines_bootstrap();
    VerilatedVpi::callCbs(cbStartOfSimulation);
    while (!context.gotFinish()) {
        do {
            VerilatedVpi::clearEvalNeeded();
            top.eval();
            VerilatedVpi::callValueCbs();
            VerilatedVpi::callCbs(cbReadWriteSynch);
            VerilatedVpi::doInertialPuts();
        } while (VerilatedVpi::evalNeeded());
        VerilatedVpi::callCbs(cbReadOnlySynch);
        do {
            edge(true);
            edge(false);
        } while (top.busy);
        VerilatedVpi::callCbs(cbNextSimTime);
        VerilatedVpi::callTimedCbs();
    }
    top.final();
    VerilatedVpi::callCbs(cbEndOfSimulation);
}
