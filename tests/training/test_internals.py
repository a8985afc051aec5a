"""What we assume of the private parts of JAX and Orbax. A failure here names the break."""

import re
from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint as ocp
import pytest

import hierjax
from hierjax.storage import paths
from hierjax.training import internals

PRIVATE = re.compile(r"\._src\b|\bjaxlib\._|\bunittest\b|\bocp\.multihost\b")


def test_no_other_file_reaches_into_a_library():
    files = Path(hierjax.__file__).parent.rglob("*.py")
    users = [path.name for path in files if PRIVATE.search(path.read_text("utf-8"))]
    assert users == ["internals.py"]


def test_jax_keeps_its_coordination_client_where_we_look(monkeypatch):
    monkeypatch.setattr("jax._src.distributed.global_state.client", client := object())
    assert jax.distributed.is_initialized(), "JAX now keeps its client elsewhere"
    assert internals.coordination_client() is client


def test_jaxs_coordination_client_has_the_methods_that_the_board_calls():
    from jax._src.lib import _jax

    source = (Path(internals.__file__).parent / "hosts.py").read_text("utf-8")
    called = set(re.findall(r"_client\.(\w+)\(", source))
    assert called
    assert called - set(dir(_jax.DistributedRuntimeClient)) == set()


def test_jaxs_decompressor_takes_a_whole_cache_entry_and_refuses_a_cut_one(tiny_run):
    entries = sorted(paths.cache_dir("compiled").glob("*-cache"))
    assert entries, "JAX no longer names its entries *-cache, so `drop_broken` finds none"
    entry, decompress = entries[0].read_bytes(), internals.cache_decompressor()
    assert decompress(entry)
    with pytest.raises(Exception, match=r"(?i)truncated|decompress|ended before"):
        decompress(entry[: len(entry) // 2])


def saves_arrays(folder):
    """Whether an array that Orbax has saved can be read again."""
    alone = ocp.options.MultiprocessingOptions(primary_host=None)
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone)
    with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
        try:
            checkpointer.save(folder, args=ocp.args.PyTreeSave({"x": np.arange(3)}))
            return checkpointer.restore(folder)["x"].tolist() == [0, 1, 2]
        except Exception:  # Orbax raises the bare class.
            return False


def test_orbax_saves_numpy_arrays_on_a_later_process_only_if_patched(tmp_path, monkeypatch):
    monkeypatch.setattr(jax, "process_index", lambda: 1)
    with internals.orbax_as_first_process():
        assert saves_arrays(tmp_path / "patched"), "`orbax_as_first_process` has lost its effect"
    assert not saves_arrays(tmp_path / "plain"), "`orbax_as_first_process` is no longer needed"
