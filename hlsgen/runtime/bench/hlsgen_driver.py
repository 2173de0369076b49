"""The cocotb side of a simulation: passes commands from standard input to the testbench.

It runs inside the simulator, and imports nothing of hlsgen so that it starts quickly.
"""

import os
import shutil
import sys
from typing import Any

import cocotb
from cocotb.triggers import ReadWrite


@cocotb.test()
async def serve(bench: Any) -> None:
    request = 0
    try:
        while line := sys.stdin.readline():
            if line == "end\n":
                return
            bench.command.value, bench.first.value, bench.second.value = map(int, line.split())
            request ^= 1
            bench.request.value = request
            while bench.reply.value != request:
                await bench.reply.value_change
            await ReadWrite()
            result, status = (
                bench.result.value.resolve("zeros"),
                bench.status.value.resolve("zeros"),
            )
            print(f"\n= {int(result)} {int(status)}", flush=True)
    except BrokenPipeError:
        pass
    # The process that started this one was killed, and cannot clean up after it.
    shutil.rmtree(os.environ["HLSGEN_SCRATCH"], ignore_errors=True)
    os._exit(1)
