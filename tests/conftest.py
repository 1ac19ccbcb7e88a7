import os

from hypothesis import settings

# Tests run in parallel, and threads inside each process would only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
