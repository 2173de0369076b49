// Clocks vector_add with no more around it than it needs, and prints its cycles and seconds.
// Arguments: the number of elements, then pairs of a register's offset and its value.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <vector>

#include "Vtop.h"

namespace {
constexpr unsigned LATENCY = 32;

struct Burst {
    unsigned due, address, beats, id;
};

Vtop top;
constexpr unsigned BYTES = sizeof top.m_axi_rdata;
std::deque<Burst> reads, announced, answers;
std::vector<uint32_t> memory;
unsigned now = 0;

char* byte_at(unsigned address) { return reinterpret_cast<char*>(memory.data()) + address; }

void tick() {
    if (top.m_axi_rvalid && top.m_axi_rready) {
        reads.front().address += BYTES;
        if (--reads.front().beats == 0) reads.pop_front();
    }
    if (top.m_axi_bvalid && top.m_axi_bready) answers.pop_front();
    if (top.m_axi_arvalid) {
        reads.push_back({now + LATENCY, top.m_axi_araddr, top.m_axi_arlen + 1u, top.m_axi_arid});
    }
    if (top.m_axi_awvalid) announced.push_back({0, top.m_axi_awaddr, 0, top.m_axi_awid});
    if (top.m_axi_wvalid && top.m_axi_wready) {
        Burst& burst = announced.front();
        const char* data = reinterpret_cast<const char*>(&top.m_axi_wdata);
        for (unsigned i = 0; i < BYTES; ++i) {
            if (top.m_axi_wstrb >> i & 1) *byte_at(burst.address + i) = data[i];
        }
        burst.address += BYTES;
        if (top.m_axi_wlast) {
            answers.push_back({now + LATENCY, 0, 0, burst.id});
            announced.pop_front();
        }
    }

    top.clk = 1;
    top.eval();
    ++now;

    top.m_axi_wready = !announced.empty() || top.m_axi_awvalid;
    if ((top.m_axi_rvalid = !reads.empty() && reads.front().due <= now)) {
        std::memcpy(&top.m_axi_rdata, byte_at(reads.front().address), BYTES);
        top.m_axi_rid = reads.front().id;
        top.m_axi_rlast = reads.front().beats == 1;
    }
    if ((top.m_axi_bvalid = !answers.empty() && answers.front().due <= now)) {
        top.m_axi_bid = answers.front().id;
    }
    top.clk = 0;
    top.eval();
}

void write_register(unsigned offset, unsigned value) {
    top.s_axil_awaddr = offset;
    top.s_axil_wdata = value;
    top.s_axil_awvalid = top.s_axil_wvalid = 1;
    while (!top.s_axil_bvalid) tick();
    top.s_axil_awvalid = top.s_axil_wvalid = 0;
    tick();
}
}  // namespace

int main(int argc, char** argv) {
    const unsigned size = std::atoi(argv[1]);
    memory.resize(3 * size);
    for (unsigned i = 0; i < 2 * size; ++i) memory[i] = i * 2654435761u;

    top.m_axi_arready = top.m_axi_awready = top.s_axil_bready = top.rst = 1;
    top.s_axil_wstrb = 0xf;
    top.eval();
    for (int i = 0; i < 4; ++i) tick();
    top.rst = 0;
    for (int i = 2; i + 1 < argc; i += 2) write_register(std::atoi(argv[i]), std::atoi(argv[i + 1]));

    const auto began = std::chrono::steady_clock::now();
    now = 0;
    write_register(0, 1);
    while (!top.irq) tick();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;

    for (unsigned i = 0; i < size; ++i) {
        if (memory[2 * size + i] != memory[i] + memory[size + i]) return 1;
    }
    std::printf("%u %f\n", now, taken.count());
}
