import os
import subprocess
import sys

KERNEL = """
from nptot_core.jit import kernel
from {module} import Pair

@kernel
def total(pair):
    return pair.first + pair.second + {extra}

print(total(Pair(1, 2)))
"""


def test_a_kernel_compiles_again_when_its_cached_types_have_moved(tmp_path):
    def run(module, extra):
        types = tmp_path / f"{module}.py"
        types.write_text("from collections import namedtuple\nPair = namedtuple('Pair', 'first second')\n")
        (tmp_path / "adding.py").write_text(KERNEL.format(module=module, extra=extra))
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, tmp_path / "adding.py"], env=env, capture_output=True, text=True
        )
        types.unlink()
        return done.stdout or done.stderr

    assert run("before", 0) == "3\n"
    assert list(tmp_path.glob("cache/*/*.nbi"))
    assert run("after", 10) == "13\n"
