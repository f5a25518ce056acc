"""Run a command, then print its seconds and its peak memory in megabytes."""

import resource
import subprocess
import sys
import time

start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(f"\n[{time.perf_counter() - start}, {peak}]")
sys.exit(code)
