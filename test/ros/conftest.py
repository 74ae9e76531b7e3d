import pytest


@pytest.fixture
def rig():
    from support.ros import Rig

    with Rig() as rig:
        yield rig
