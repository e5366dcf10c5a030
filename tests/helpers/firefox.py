"""The system's Firefox, driven over Marionette: each message is its length, a colon, and JSON."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True}  # Any free port, and offline.


@contextmanager
def firefox(profile):
    """A function that sends one WebDriver command. `profile` is an empty folder."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("needs Firefox")
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        address = "127.0.0.1", _port(process, profile / "MarionetteActivePort")
        with socket.create_connection(address, 120) as link, link.makefile("rb") as replies:

            def send(name, **parameters):
                message = json.dumps([0, 0, f"WebDriver:{name}", parameters])
                link.sendall(f"{len(message)}:{message}".encode())
                *_, error, result = _read(replies)
                assert error is None, error
                return result and result.get("value")

            _read(replies)
            send("NewSession")
            yield send
    finally:
        process.terminate()
        process.wait()


def _port(process, file):
    for _ in range(1200):
        if file.exists() and (port := file.read_text()):
            return int(port)
        assert process.poll() is None, "Firefox has stopped"
        time.sleep(0.1)
    raise TimeoutError("Firefox does not listen")


def _read(replies):
    length = b""
    while (byte := replies.read(1)).isdigit():
        length += byte
    return json.loads(replies.read(int(length)))
