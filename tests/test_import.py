"""What `import hlsgen` offers, though it loads almost nothing."""

import subprocess
import sys

SCRIPT = """
import sys, hlsgen as hg
assert "numpy" not in sys.modules
assert issubclass(hg.files.WriteError, hg.Error) and hg.options.Options and hg.ir.Program
assert hg.lang.Kernel is hg.Kernel
assert not any(hasattr(hg, name) for name in ("nothing", "no.thing", "__pycache__", ""))
from hlsgen import *
assert set(hg.__all__) <= set(dir(hg)) & set(globals())
"""


def test_every_name_and_submodule_loads_on_first_use():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
