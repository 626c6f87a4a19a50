import pytest

from support.devices import Device
from support.mdmem import mdmem_store


@pytest.fixture
def device(home):
    return Device(home)


@pytest.fixture
def store(home):
    return mdmem_store(home / "old" / "memory")
