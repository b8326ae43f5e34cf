"""Run inside the image: start its backend, and check that Label Studio would get a suggestion from it."""

import os
import secrets
import socket
import subprocess
import time
from pathlib import Path

import httpx

assert os.getuid() != 0, "the image runs as root"
config = subprocess.run(["arcloop", "config", "oncology-es"], check=True, capture_output=True, text=True).stdout
Path("config.xml").write_text(config)  # so the working directory is writable

with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
secret = secrets.token_hex()
backend = subprocess.Popen(["arcloop", "serve", "--port", str(port)], env=os.environ | {"ARCLOOP_SECRET": secret})
try:
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", auth=("arcloop", secret), timeout=300) as http:
        deadline = time.monotonic() + 300
        while True:
            try:
                http.get("/health").raise_for_status()
                break
            except httpx.ConnectError:
                assert backend.poll() is None and time.monotonic() < deadline, "the backend did not start"
                time.sleep(0.5)
        task = {"id": 1, "data": {"text": "La biopsia confirma un melanoma."}}
        answer = http.post("/predict", json={"tasks": [task], "project": "1.0", "label_config": config})
finally:
    backend.terminate()
    backend.wait()

[prediction] = answer.raise_for_status().json()["results"]
marked = [item["value"]["text"] for item in prediction["result"] if item["type"] == "labels"]
assert marked == ["melanoma"], prediction
print(f"As user {os.getuid()}, the image's model {prediction['model_version']} marked {marked[0]!r}.")
