import platform
import sys

import pytest

from tests.support.command import edgestt

pytestmark = pytest.mark.default_model

# The heap's thresholds belong to the process, so this needs a new one.
COUNT_PAGE_FAULTS = """
import resource
from edgestt import Recognizer
from tests.support.data import samples

recognizer, speech = Recognizer(delegate="native"), samples()
for _ in range(4):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    stream = recognizer.stream(live=True)
    stream.feed(speech)
    assert stream.finish().text
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc" or sys.maxsize < 2**32, reason="it needs a 64-bit glibc")
def test_a_later_stream_reuses_the_pages_of_earlier_ones(request):
    done = edgestt(COUNT_PAGE_FAULTS, command=[sys.executable, "-c"], cwd=request.config.rootpath)
    assert int(done.stdout) < 500
