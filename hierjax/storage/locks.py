"""Keeps a second process out of a workdir, without letting a dead one stand in the way.

The lock is `flock`, which the system frees when its holder dies. Buckets and some cluster file
systems have none. There it is a lease, which its holder keeps renewing, and which may be taken
over once that stops.
"""

import contextlib
import fcntl
import json
import os
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from absl import logging

from hierjax.errors import InputError
from hierjax.storage import paths
from hierjax.storage.paths.registers import Reading, register_at

RENEWAL_SECONDS = 10.0
LEASE_SECONDS = 60.0

_FREE = b"free"


class LockLost(OSError):
    """The lock is no longer this process's, which must write nothing more."""


@contextlib.contextmanager
def hold(folder: Path) -> Iterator["_FileLock | _Lease"]:
    """Makes `folder` and locks it. Raises `InputError` if another process or thread has.

    Call the lock's `check` before writing. It raises `LockLost` after a takeover or a deletion.
    """
    paths.make_folder(folder, "Give another --workdir.")
    if not paths.is_remote(folder):
        with (folder / ".lock").open("a+b") as file:
            lock = _FileLock(folder, file)
            if lock.take():
                yield lock
                return
    lease = _Lease(folder)
    lease.take()
    try:
        yield lease
    finally:
        lease.release()


def is_held(folder: Path) -> bool:
    """Whether a process has the lock. One that died on another host counts until its lease ends."""
    if not paths.is_remote(folder):
        with contextlib.suppress(OSError), (folder / ".lock").open("rb") as file:
            if not _flock(file, fcntl.LOCK_SH):
                return True
    found = register_at(folder / ".lease").read()
    return found is not None and not _is_vacant(found) and found.age < LEASE_SECONDS


class _FileLock:
    def __init__(self, folder: Path, file: IO[bytes]) -> None:
        self._folder = folder
        self._file = file

    def take(self) -> bool:
        """False if the file system has no locks."""
        try:
            while not _flock(self._file, fcntl.LOCK_EX):
                # If it can be shared, then only `is_held` was in the way, for a moment.
                if not _flock(self._file, fcntl.LOCK_SH):
                    raise _refusal(self._folder)
                fcntl.flock(self._file, fcntl.LOCK_UN)
                time.sleep(0.005)
        except OSError:
            return False
        return True

    def check(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(self._file.fileno()), (self._folder / ".lock").stat()):
                return
        raise _loss(self._folder)


class _Lease:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._register = register_at(folder / ".lease")
        owner = {"machine": _machine(), "pid": os.getpid(), "token": uuid.uuid4().hex}
        self._owner = json.dumps(owner).encode()
        self._version = 0
        self._renewed = 0.0
        self._writing = threading.Lock()
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._keep_renewing, name="lease", daemon=True)

    def take(self) -> None:
        self._version = self._wait_for_vacancy()
        try:
            self._renew()
        except LockLost:
            raise _refusal(self._folder) from None
        self._heartbeat.start()

    def check(self) -> None:
        with self._writing:
            self._confirm()
            # After a long pause, another process may be just about to take over.
            if time.monotonic() - self._renewed > LEASE_SECONDS / 2:
                self._renew()

    def release(self) -> None:
        self._released.set()
        self._heartbeat.join()
        with contextlib.suppress(OSError):  # It is lost already, or will run out.
            self._confirm()
            self._register.replace(self._version, _FREE)

    def _wait_for_vacancy(self) -> int:
        """The version to replace. Hosts' clocks may differ, so no two are compared."""
        first = found = self._register.read()
        start, watched = time.monotonic(), 0.0
        while first and found and not _is_vacant(found):
            if found.version != first.version:
                raise _refusal(self._folder)
            if (found.age if self._register.has_one_clock else watched) >= LEASE_SECONDS:
                break
            if not watched:
                logging.info(
                    "%s is locked. Waiting up to %.0f s to see whether its holder is alive.",
                    self._folder,
                    LEASE_SECONDS,
                )
            time.sleep(RENEWAL_SECONDS / 10)
            watched = time.monotonic() - start
            found = self._register.read()
        return found.version if found else 0

    def _keep_renewing(self) -> None:
        while not self._released.wait(RENEWAL_SECONDS):
            try:
                with self._writing:
                    self._renew()
            except LockLost:
                return
            except OSError as error:
                logging.warning("Could not renew the lock on %s: %s", self._folder, error)

    def _renew(self) -> None:
        start = time.monotonic()
        try:
            self._version = self._register.replace(self._version, self._owner)
        except (FileExistsError, FileNotFoundError):
            # A write whose answer was lost is in the way of its own repetition.
            self._confirm()
        else:
            self._renewed = start

    def _confirm(self) -> None:
        found = self._register.read()
        if not found or found.content != self._owner:
            raise _loss(self._folder)
        self._version = found.version


def _flock(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _is_vacant(lease: Reading) -> bool:
    """Whether it was given up, or its holder ran on this very machine and is gone."""
    try:
        owner = json.loads(lease.content)
        if owner["machine"] and owner["machine"] == _machine():
            os.kill(owner["pid"], 0)  # Sends no signal.
    except ProcessLookupError:
        return True
    except (ValueError, KeyError, TypeError, PermissionError):
        pass
    return lease.content == _FREE


def _machine() -> str | None:
    """Equal only where process ids mean the same. Containers may share a host name."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{os.uname().nodename} {boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return None


def _refusal(folder: Path) -> InputError:
    return InputError(f"another process is training in {folder}. Let it end, or stop it.")


def _loss(folder: Path) -> LockLost:
    return LockLost(f"the lock on {folder} was taken over by another process, or deleted")
