from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.tiny_models"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the third-party data in ../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LAYSCORE_CACHE", str(tmp_path_factory.mktemp("cache")))
