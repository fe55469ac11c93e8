"""`python usage.py FILE COMMAND...` runs the command, and writes its seconds, CPU seconds and peak GB to the file.

A process's peak memory starts at its parent's, so this small one stands between a benchmark and what it measures.
"""

import os
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    file, *command = sys.argv[1:]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    with Path(file).open("w", encoding="ascii") as report:
        print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, memory, file=report)
    sys.exit(bool(status))
