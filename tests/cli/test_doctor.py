import re

import pytest

from tests.support.command import edgestt

pytestmark = pytest.mark.default_model


@pytest.mark.parametrize(
    ("board", "step"), [("rpi3", "gpu_mem"), ("rpi4", "RUSTICL_ENABLE"), ("lepotato", "no step mends")]
)
def test_it_gives_the_boards_own_remedy(tmp_path, board, step):
    report = " ".join(edgestt("doctor", "--board", board, OCL_ICD_VENDORS=tmp_path).stdout.split())
    assert step in report and re.search(r"Will run en-small with native.* Why \w", report)


def test_it_tests_each_device(opencl):
    assert "self-test passed" in edgestt("doctor").stdout


def test_it_downloads_nothing(tmp_path):
    assert "fetched on first use" in edgestt("doctor", EDGESTT_CACHE=tmp_path, HF_ENDPOINT="file:///offline").stdout


def test_boards_lists_every_profile():
    names = re.findall(r"^\S+(?=  )", edgestt("boards").stdout, re.MULTILINE)[1:]
    assert names == ["generic", "lepotato", "rockpro64", "rpi-zero2", "rpi3", "rpi4", "rpi5", "up"]
