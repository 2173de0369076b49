"""Checks for commands that take too long, or need a board or a network."""

import argparse
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import pytest

from hlsgen.cli import flags
from hlsgen.cli.parser import parse

ROOT = Path(__file__).parents[2]


def compiles(page, example):
    """For `INSTEAD`: an `hlsgen` command's arguments are legal, and its kernel compiles so."""
    program, *arguments = example.words
    assert program == "hlsgen"
    return flags.compiled(parse(arguments))


def make(arguments):
    """The target runs a module that exists, and whose own parser takes any `ARGS`."""
    command = ["make", "--dry-run", *arguments]
    clean = {"PATH": os.environ["PATH"]}  # not the `ARGS` of the `make test` that runs this
    recipe = subprocess.check_output(command, cwd=ROOT, env=clean, text=True)
    _, option, module, *words = shlex.split(recipe.splitlines()[-1])
    assert option == "-m" and find_spec(module), recipe
    if any(argument.startswith("ARGS=") for argument in arguments):
        _parse_only(module, words)


def pip(arguments):
    """It installs this project, or a package that the project declares."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    known = {".", *(f".[{extra}]" for extra in extras)}
    known |= {re.match(r"[\w-]+", each)[0] for extra in extras.values() for each in extra}
    verb, package = arguments
    assert verb == "install" and package in known


class _Parsed(Exception):
    pass


def _parse_only(module, words):
    def parse_and_stop(parser):
        real(parser)
        raise _Parsed

    real = argparse.ArgumentParser.parse_args
    with (
        mock.patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop),
        mock.patch.object(sys, "argv", [module, *words]),
        pytest.raises(_Parsed),
    ):
        runpy.run_module(module, run_name="__main__")
