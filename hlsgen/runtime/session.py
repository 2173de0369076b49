"""A simulator's process. It takes commands by pipe, and serves one run after another."""

from __future__ import annotations

import atexit
import contextlib
import enum
import os
import shutil
import subprocess
import threading

from hlsgen.files import new_scratch
from hlsgen.runtime import cosimulation
from hlsgen.tools import failure, started

# Starting a simulator takes longer than a short run, so the latest processes wait for another run.
KEPT_SESSIONS = 2


class Command(enum.IntEnum):
    """As in `testbench.sv`."""

    RESET = 0
    WRITE = 1
    READ = 2
    WAIT = 3


class Status(enum.IntFlag):
    DONE = 1
    STUCK = 2
    STRAYED = 4
    BROKEN = 8


class Session:
    def __init__(self, command: tuple[str, ...]) -> None:
        self.command = command
        self.owner = os.getpid()
        self.log: list[str] = []
        with contextlib.ExitStack() as stack:
            self.folder = new_scratch()
            stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            env = cosimulation.environment() | {"HLSGEN_SCRATCH": str(self.folder)}
            pipes = {
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.STDOUT,
            }
            self.process = stack.enter_context(
                started("The simulator", command, env, cwd=self.folder, **pipes)
            )
            self._resources = stack.pop_all()

    def ask(self, command: Command, first: int = 0, second: int = 0) -> tuple[int, Status]:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):  # its last words are read below
            os.write(self.process.stdin.fileno(), f"{command:d} {first} {second}\n".encode())
        while line := self.process.stdout.readline():
            if line.startswith("= "):
                result, status = map(int, line.split()[1:])
                return result, Status(status)
            if line.strip():
                self.log.append(line.strip())
        raise failure("The simulator", "\n".join([*self.log, f"status {self.process.wait()}"]))

    def end(self) -> None:
        """Lets the simulator finish its files."""
        self.process.communicate("end\n")

    def close(self) -> None:
        self._resources.close()


_idle: list[Session] = []
_idle_lock = threading.Lock()


def _own_idle() -> list[Session]:
    """A forked process inherits its parent's sessions, and must leave them alone."""
    return [session for session in _idle if session.owner == os.getpid()]


def acquire(command: tuple[str, ...]) -> Session:
    with _idle_lock:
        for session in _own_idle():
            if (
                session.command == command
                and session.process.poll() is None
                and session.folder.exists()
            ):
                _idle.remove(session)
                return session
    return Session(command)


def release(session: Session) -> None:
    """Keeps a session whose run went well."""
    with _idle_lock:
        _idle.append(session)
    close_idle(keep=KEPT_SESSIONS)


@atexit.register
def close_idle(keep: int = 0) -> None:
    with _idle_lock:
        for session in _own_idle()[::-1][keep:]:
            _idle.remove(session)
            session.close()
