import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_package_imports_nothing_heavy():
    code = "import sys, clausewise.text; print(*{'numpy', 'sklearn', 'torch', 'transformers'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split() == []
