"""One way to handle files, on a disk or under `gs://`, so that a crash leaves none half done."""

from hierjax.storage.paths.places import cache_dir, is_remote, local_cache_dir, parse
from hierjax.storage.paths.scratch import scratch_folder
from hierjax.storage.paths.trees import children, copy_tree, files, local_copy, remove_tree, staged
from hierjax.storage.paths.writing import (
    append,
    make_folder,
    remove_partial_files,
    write_atomically,
)

__all__ = [
    "append",
    "cache_dir",
    "children",
    "copy_tree",
    "files",
    "is_remote",
    "local_cache_dir",
    "local_copy",
    "make_folder",
    "parse",
    "remove_partial_files",
    "remove_tree",
    "scratch_folder",
    "staged",
    "write_atomically",
]
