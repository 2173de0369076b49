"""The cocotb side of a simulation: passes commands from standard input to the testbench.

It runs inside the simulator, on the callbacks of `cocotb.simulator`. The rest of cocotb imports
pytest and asyncio, which takes longer than most runs, so that module is loaded alone.
"""

import os
import sys
from importlib import util
from typing import Any, NoReturn

_DEPOSIT = 0  # cocotb's number for a plain write


def serve() -> None:
    spec = util.spec_from_file_location("cocotb.simulator", os.environ["HLSGEN_COCOTB"])
    assert spec and spec.loader
    simulator = util.module_from_spec(spec)
    spec.loader.exec_module(simulator)
    simulator.register_rwsynch_callback(_Host(simulator).take_command)


class _Host:
    """No clock cycle passes between a reply and the next command, so stalls are repeatable."""

    def __init__(self, simulator: Any) -> None:
        self._simulator = simulator
        self._signal = simulator.get_root_handle(os.environ["COCOTB_TOPLEVEL"]).get_handle_by_name
        self._request = 0

    def take_command(self) -> None:
        line = sys.stdin.readline()
        if not line:
            _orphaned()
        if line == "end\n":
            self._simulator.stop_simulator()
            return
        for name, number in zip(("command", "first", "second"), line.split(), strict=True):
            self._write(name, int(number))
        self._request ^= 1
        self._write("request", self._request)
        self._await_reply()

    def _await_reply(self) -> None:
        simulator = self._simulator
        if self._read("reply") == self._request:
            simulator.register_rwsynch_callback(self._answer)
        else:
            simulator.register_value_change_callback(
                self._signal("reply"), self._await_reply, simulator.VALUE_CHANGE
            )

    def _answer(self) -> None:
        try:
            print(f"\n= {self._read('result')} {self._read('status')}", flush=True)
        except BrokenPipeError:
            _orphaned()
        self.take_command()

    def _write(self, name: str, value: int) -> None:
        signal = self._signal(name)
        signal.set_signal_val_binstr(_DEPOSIT, f"{value:0{signal.get_num_elems()}b}")

    def _read(self, name: str) -> int:
        """Unknown bits read as 0."""
        bits = self._signal(name).get_signal_val_binstr()
        return int("".join("1" if bit == "1" else "0" for bit in bits), 2)


def _orphaned() -> NoReturn:
    """The process that started this one was killed, and cannot clean up after it."""
    import shutil

    shutil.rmtree(os.environ["HLSGEN_SCRATCH"], ignore_errors=True)
    os._exit(1)
