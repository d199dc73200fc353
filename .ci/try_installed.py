"""Run the commands of an installed operantlab as a user would, and check that its data files came along."""

import socket
import subprocess
import sys
import time
import urllib.request
from importlib.metadata import files
from pathlib import Path

root = Path(__file__).parent.parent
command = str(Path(sys.executable).with_name("operantlab"))

packages = [init.parent.name for init in root.glob("*/__init__.py")]
tracked = subprocess.check_output(["git", "ls-files", *packages], cwd=root, text=True).split()
missing = {f"operantlab/{name}" for name in tracked} - {file.as_posix() for file in files("operantlab")}
assert not missing, f"not in the wheel: {missing}"

table = subprocess.check_output([command, "run", "CRF", "--agent=q", "--ticks=100"], text=True)
assert table.startswith("schedule,AgentID,kind,ticks,B1,R1"), table

with socket.create_server(("127.0.0.1", 0)) as spare:
    port = spare.getsockname()[1]
server = subprocess.Popen([command, "serve", f"--port={port}", "--no-open"])
try:
    for _ in range(120):
        time.sleep(0.5)
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert b"solara" in direct.open(f"http://127.0.0.1:{port}/", timeout=60).read()
finally:
    server.terminate()
    server.wait()
print("The installed copy runs and serves.")
