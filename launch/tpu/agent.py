"""Checks the ssh agent before a pod is paid for. gcloud does so only once it has hosts to reach."""

import shlex
import subprocess
from pathlib import Path

from hierjax.errors import InputError
from launch import commands


def check() -> None:
    """Raises `InputError` if gcloud would refuse to reach several hosts, or stall on them."""
    for program in ("ssh-add", "ssh-keygen"):
        commands.require(program, "Install OpenSSH's client, which gcloud needs.")
    key = Path.home() / ".ssh/google_compute_engine"
    held = _output("ssh-add", "-l")  # None without an agent, or with an empty one.
    add = shlex.join(["ssh-add", str(key)])
    if not key.exists():
        if held:  # gcloud would make the key, and then miss it in the agent.
            make = shlex.join(["ssh-keygen", "-t", "rsa", "-f", str(key)])
            raise InputError(f"a pod needs gcloud's key in the ssh agent. Run: {make} && {add}")
    elif held:
        if _fingerprint(key) not in held.split():
            raise InputError(f"a pod needs gcloud's key in the ssh agent. Run: {add}")
    elif _output("ssh-keygen", "-y", "-P", "", "-f", str(key)) is None:
        raise InputError(
            "gcloud's key needs a passphrase, and no ssh agent holds it. "
            f'Run: eval "$(ssh-agent)" && {add}'
        )


def _fingerprint(key: Path) -> str:
    words = (_output("ssh-keygen", "-l", "-f", str(key)) or "").split()
    if len(words) < 2:
        raise InputError(f"ssh-keygen cannot read {key}. Restore it, or move it away.")
    return words[1]


def _output(*command: str) -> str | None:
    """What the command prints, or None if it fails."""
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    return None if done.returncode else done.stdout
