"""Sets up the mock gcloud, and the programs that its hosts install with."""

import json
import shutil

import pytest

from launch.tpu import cli

PLACE = ["mine", "--zone=us-west4-a", "--poll=0.01"]
TYPE = "--type=v5litepod-16"
TRAIN = ["--", "--config=quickstart", "--workdir=gs://bucket/run"]


class Cloud:
    def __init__(self, sandbox):
        if not (shutil.which("flock") and shutil.which("setsid")):
            pytest.skip("the hosts' scripts need Linux's flock and setsid")
        self.sandbox, self._path = sandbox, sandbox.folder / "cloud.json"
        self._path.write_text("{}")
        self.set(state=None, made=0, first="ACTIVE", fates=[], fail={})
        sandbox.mock("gcloud")
        self.ssh(agent=None, key=None)
        sandbox.script("python3", 'mkdir -p tools/bin; ln -sf "$SANDBOX/bin/uv" tools/bin')
        venv = 'mkdir -p venv/bin; ln -sf "$SANDBOX/bin/trainer" venv/bin/python'
        sandbox.script("uv", f'if [ "$1" = venv ]; then {venv}; else test -f setup.py; fi')

    def __getitem__(self, key):
        return json.loads(self._path.read_text())[key]

    def set(self, **values):
        self._path.write_text(json.dumps(json.loads(self._path.read_text()) | values))

    def ssh(self, agent, key):
        """`agent` names the key that it holds, if any. gcloud's is "open", "locked" or absent."""
        self.sandbox.script("ssh-add", f"echo 3072 SHA256:{agent} me" if agent else "exit 2")
        show, unlock = "echo 3072 SHA256:gcloud me", '[ "$(cat "$5")" = open ]'
        self.sandbox.script("ssh-keygen", f'if [ "$1" = -l ]; then {show}; else {unlock}; fi')
        if key:
            (self.sandbox.folder / ".ssh").mkdir()
            (self.sandbox.folder / ".ssh/google_compute_engine").write_text(key)

    def call(self, action, *arguments):
        return self.sandbox.call(cli, action, *PLACE, *arguments)

    def run_a_job(self):
        for step in (["create", TYPE], ["setup"], ["run", *TRAIN]):
            assert self.call(*step).status == 0
        return [start["pid"] for start in self.sandbox.starts(2)]

    def changes(self):
        return [c[3] for c in self.sandbox.records("gcloud") if c[3] in ("create", "delete")]
