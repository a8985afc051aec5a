import threading

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hierjax.storage import paths
from hierjax.storage.locks import LockLost
from hierjax.storage.paths import gcs
from hierjax.storage.runs import Row
from hierjax.training import events


def rows(step):
    return [Row(step, seed, "gen", "loss", step / 2) for seed in (0, 1)]


def steps_shown(folder):
    return [event.step for event in EventAccumulator(str(folder)).Reload().Scalars("gen/loss")]


def test_training_makes_no_request_and_evaluations_share_theirs(bucket, monkeypatch):
    client, threads = gcs._client, []

    def watched(*arguments, **options):
        threads.append(threading.current_thread())
        return client(*arguments, **options)

    def requests(name, evaluations):
        threads.clear()
        with events.Writer(paths.parse(bucket) / name, rows(0), guard=lambda: None) as writer:
            for step in range(1, evaluations + 1):
                writer.add(rows(step))
        assert threading.current_thread() not in threads
        return len(threads)

    monkeypatch.setattr(gcs, "_client", watched)
    assert requests("long", 50) == requests("short", 1) > 0
    with paths.local_copy(paths.parse(bucket) / "long") as local:
        assert steps_shown(local / "seed_1") == list(range(51))


def test_events_appear_while_the_run_goes_on_and_outlast_its_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "_SECONDS_BETWEEN_WRITES", 0.01)
    writing = threading.Event()
    with pytest.raises(KeyboardInterrupt), events.Writer(tmp_path, [], writing.set) as writer:
        writer.add(rows(1))
        assert writing.wait(60)
        writer.add(rows(2))
        raise KeyboardInterrupt
    assert steps_shown(tmp_path / "seed_0") == [1, 2]


def test_a_failed_write_is_raised(bucket, cloud, monkeypatch):
    monkeypatch.setitem(cloud.failing, bucket.removeprefix("gs://"), 403)
    with pytest.raises(OSError), events.Writer(paths.parse(bucket) / "a", rows(0), lambda: None):
        pass


def test_nothing_is_added_to_a_folder_that_is_no_longer_ours(tmp_path):
    def guard():
        raise LockLost("taken over")

    with pytest.raises(LockLost), events.Writer(tmp_path, rows(0), guard) as writer:
        writer.add(rows(1))
    assert steps_shown(tmp_path / "seed_0") == [0]
