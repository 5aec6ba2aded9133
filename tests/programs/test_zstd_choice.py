"""The build says which zstd it needs."""
import pytest

from support.workspace import ROOT

OLD_HEADER = """#define ZSTD_VERSION_MAJOR    1
#define ZSTD_VERSION_MINOR    4
#define ZSTD_VERSION_RELEASE  4
"""


@pytest.mark.parametrize("setting, folder, cause", [
    ("FPROF_zstd_INCLUDE_DIR", "zstd/lib", "is 1.4.4, which is too old"),
    ("FPROF_ZSTD_SOURCE", "zstd", "unpack zstd 1.4.7 or later"),
    ("FPROF_ZSTD_SOURCE", "zstd/lib", "has no lib/zstd.h")])
def test_a_zstd_that_will_not_do_is_refused(work, setting, folder, cause):
    work.write("zstd/lib/zstd.h", OLD_HEADER)
    done = work.run("cmake", "-S", ROOT, "-B", "build", f"-D{setting}={work / folder}", status=1)
    assert cause in " ".join(done.stderr.split())
