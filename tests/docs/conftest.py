import sys

import pytest

from hlsgen.runtime import simulator

from .manual import Page
from .stand_ins import ROOT


@pytest.fixture(scope="module")
def page(request, tmp_path_factory):
    """The module's `PAGE` after its examples have run. Their files are in the current folder."""
    module, folder = request.module, tmp_path_factory.mktemp("page")
    (folder / "examples").symlink_to(ROOT / "examples")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        # Short runs end sooner on Icarus than Verilator can build them.
        patch.setattr(simulator, "default_simulator", lambda: "icarus")
        page = Page(ROOT / module.PAGE, patch)
        if hasattr(module, "prepare"):
            module.prepare(page)
        page.run_all(getattr(module, "INSTEAD", {}))
        yield page
    for file in folder.glob("*.py"):  # another page may have a file of the same name
        if getattr(sys.modules.get(file.stem), "__file__", None) == str(file):
            del sys.modules[file.stem]
