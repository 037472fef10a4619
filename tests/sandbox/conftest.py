import pytest

from grader.sandbox import Sandbox
from grader.sandbox.layers import Layer, available_layers


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox() as box:
        yield box


@pytest.fixture(scope="session", params=["fork", "spawn"])
def either_way(request):
    """Both ways of starting a process; macOS and Windows have only the second."""
    if request.param == "fork" and Layer.FORK not in available_layers():
        pytest.skip("this system does not fork")
    off = {Layer.FORK} if request.param == "spawn" else set()
    with Sandbox(layers=available_layers() - off) as box:
        yield box
