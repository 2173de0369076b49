import pytest

from hlsgen.runtime import Simulator


@pytest.fixture(params=["verilator", "icarus"])
def simulator(request):
    """Each of the simulators, with the default memory."""
    return Simulator(request.param)
