import os
import socket
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="a namespace takes root")
def test_a_program_sees_only_loopback_and_none_of_the_users_variables(model):
    show = "import socket; print([name for _, name in socket.if_nameindex()])"
    assert subprocess.check_output([sys.executable, "-c", show], text=True) == "['lo']\n"
    assert not [name for name in os.environ if "KEY" in name or "PROXY" in name.upper()]
    socket.create_connection(("127.0.0.1", int(model.url.rpartition(":")[2]))).close()
