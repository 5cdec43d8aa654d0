import subprocess
import sys

from tests.support.services import clean_environment

PROGRAM = """
import sys
from webhook.footprint import reduce_footprint
reduce_footprint()
import alembic.command, tasks.worker, webhook.app
print([name for name in ("redis", "pygments", "rich") if name in sys.modules])
import redis  # REDIS_URL may still ask for it.
"""


def test_the_one_process_server_loads_no_library_that_it_can_do_without(tmp_path):
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=clean_environment(tmp_path), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"[]\n", b"")
