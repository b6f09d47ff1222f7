import pytest

from layscore.runtime import devices


@pytest.fixture(params=["fast", "portable"])
def either_kernel(request, monkeypatch):
    monkeypatch.setattr(devices, "onednn_pays", lambda dtype: request.param == "fast")
