import concurrent.futures
import contextlib
import errno
import fcntl
import signal
import subprocess
import sys
import threading
import time

import pytest

from hierjax.errors import InputError
from hierjax.storage import locks, paths
from hierjax.storage.paths import gcs
from hierjax.storage.paths.registers import register_at

leases = pytest.mark.parametrize("folder", ["no flock", "bucket"], indirect=True)

HOLDER = """
import fcntl, sys
from hierjax.storage import locks, paths
locks.RENEWAL_SECONDS = 0.05
def unsupported(*arguments):
    raise OSError()
if sys.argv[2] == "True":
    fcntl.flock = unsupported
with locks.hold(paths.parse(sys.argv[1])):
    print("held", flush=True)
    sys.stdin.read()
"""


def unsupported(*arguments):
    raise OSError(errno.ENOSYS, "Function not implemented")


@pytest.fixture(params=["flock", "no flock", "bucket"])
def folder(request, tmp_path, bucket, monkeypatch):
    monkeypatch.setattr(locks, "RENEWAL_SECONDS", 0.05)
    if request.param == "no flock":
        monkeypatch.setattr(fcntl, "flock", unsupported)
    return paths.parse(bucket if request.param == "bucket" else tmp_path) / "run"


def leave_lease(folder):
    """As a holder on another host would that has since died."""
    paths.make_folder(folder, "")
    register_at(folder / ".lease").replace(0, b'{"machine": "elsewhere", "pid": 1}')


def is_refused(folder):
    try:
        with locks.hold(folder):
            return False
    except InputError as error:
        return str(error).startswith(f"another process is training in {folder}. ")


def test_one_holder_at_a_time(folder):
    assert not locks.is_held(folder)
    assert not folder.exists()
    with pytest.raises(ZeroDivisionError), locks.hold(folder) as lock:
        assert locks.is_held(folder)
        assert is_refused(folder)
        lock.check()
        raise ZeroDivisionError
    assert not locks.is_held(folder)
    assert not is_refused(folder)
    assert len(paths.files(folder)) <= 2


def test_a_process_is_in_the_way_until_it_is_killed(folder):
    command = [sys.executable, "-c", HOLDER, str(folder), str(fcntl.flock is unsupported)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        assert locks.is_held(folder)
        assert is_refused(folder)
        holder.kill()
    assert holder.returncode == -signal.SIGKILL
    if sys.platform == "linux":  # Elsewhere, a lease has to run out.
        assert not locks.is_held(folder)
        assert not is_refused(folder)


def test_a_deleted_workdir_is_not_held(folder, monkeypatch):
    monkeypatch.setattr(locks, "RENEWAL_SECONDS", 1000)
    with locks.hold(folder) as first:
        paths.remove_tree(folder)
        with locks.hold(folder) as second:
            with pytest.raises(locks.LockLost):
                first.check()
            second.check()


def test_looking_does_not_keep_out_a_process_that_is_starting(tmp_path, monkeypatch):
    with (tmp_path / ".lock").open("w+") as look:
        fcntl.flock(look, fcntl.LOCK_SH)  # Where `is_held` is in mid-call.
        assert not locks.is_held(tmp_path)
        monkeypatch.setattr(time, "sleep", lambda seconds: look.close())
        assert not is_refused(tmp_path)
        assert look.closed


@leases
def test_of_those_who_take_over_at_once_one_wins(folder, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.2)
    leave_lease(folder)
    together, wait_for_vacancy = threading.Barrier(4, timeout=60), locks._Lease._wait_for_vacancy

    def in_step(lease):
        version = wait_for_vacancy(lease)
        together.wait()
        return version

    def wins(number):
        with contextlib.ExitStack() as stack:
            lock = None
            with contextlib.suppress(InputError):
                lock = stack.enter_context(locks.hold(folder))
                lock.check()
            together.wait()
            return lock is not None

    monkeypatch.setattr(locks._Lease, "_wait_for_vacancy", in_step)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(wins, range(4))) == 1


@leases
def test_a_holder_that_stalled_learns_of_its_loss_and_leaves_the_lock_alone(folder, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.2)
    with contextlib.ExitStack() as first_holder:
        first = first_holder.enter_context(locks.hold(folder))
        first._writing.acquire()
        with locks.hold(folder) as second:
            first._writing.release()
            first._heartbeat.join()
            with pytest.raises(locks.LockLost, match="taken over"):
                first.check()
            first_holder.close()
            second.check()


@leases
@pytest.mark.parametrize("error", [-3600, 3600])
def test_a_wrong_clock_takes_no_lease_from_the_living(folder, cloud, monkeypatch, error):
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + error)
    cloud.clock_offset = -error
    with locks.hold(folder):
        assert is_refused(folder)


def test_a_lease_that_is_old_by_the_server_is_taken_without_waiting(cloud, bucket, monkeypatch):
    folder = paths.parse(bucket)
    leave_lease(folder)
    assert locks.is_held(folder)
    cloud.clock_offset = locks.LEASE_SECONDS + 1
    assert not locks.is_held(folder)
    monkeypatch.setattr(time, "sleep", lambda seconds: pytest.fail("it waited"))
    assert not is_refused(folder)


@leases
def test_an_old_version_replaces_nothing(folder):
    paths.make_folder(folder, "")
    register, versions = register_at(folder / "register"), [0]
    for content in (b"1", b"2", b"3"):
        versions.append(register.replace(versions[-1], content))
    for version in versions[:-1]:
        with pytest.raises(FileExistsError):
            register.replace(version, b"late")
    assert register.read()[:2] == (versions[-1], b"3")


def test_a_request_that_is_sent_twice_costs_no_lock(bucket, monkeypatch):
    write = gcs.write

    def twice(*arguments, **options):
        write(*arguments, **options)
        return write(*arguments, **options)

    monkeypatch.setattr(gcs, "write", twice)
    with locks.hold(paths.parse(bucket)) as lock:
        lock.check()
        assert locks.is_held(paths.parse(bucket))
    assert not locks.is_held(paths.parse(bucket))


def test_renewal_goes_on_after_an_outage(cloud, bucket, monkeypatch):
    folder, warned = paths.parse(bucket), threading.Event()
    monkeypatch.setattr(locks, "RENEWAL_SECONDS", 0.05)
    monkeypatch.setattr(locks.logging, "warning", lambda *arguments: warned.set())
    with locks.hold(folder):
        cloud.failing[folder.bucket] = 400
        assert warned.wait(60)
        del cloud.failing[folder.bucket]
        assert is_refused(folder)
