"""Packaging. Tool settings are in pyproject.toml."""

import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
(VERSION,) = re.findall(r'__version__ = "(.+)"', (HERE / "hierjax/__init__.py").read_text("utf-8"))

setup(
    name="hierjax",
    version=VERSION,
    description="Hierarchical or linear generalization in neural networks, all seeds at once",
    long_description=(HERE / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    # The one copy of the configs is at the top level; a wheel has them inside the package.
    packages=[*find_packages(include=["hierjax", "hierjax.*"]), "hierjax.configs"],
    package_dir={"hierjax.configs": "configs"},
    package_data={"hierjax": ["py.typed"], "hierjax.studies.ordinals.human": ["web/*"]},
    install_requires=[
        "absl-py>=2.1",
        "array-record>=0.6",  # TFDS asks for it on Linux alone.
        "flax>=0.12.8",
        "gcsfs>=2026.6",  # The first to take `concurrency` in `get_file`, which paths/gcs.py sets.
        "huggingface-hub>=1.0,<3",
        "importlib-resources",  # TFDS needs it for a builder inside a package, but omits it.
        "jax>=0.10.2",
        "matplotlib>=3.8",
        "ml-collections>=1.1",
        "numpy>=2.0",
        "optax>=0.2.6",
        "orbax-checkpoint>=0.12",
        "pandas>=2.2",
        "safetensors>=0.5",
        "scipy>=1.15",
        "tabulate>=0.9",
        "tensorboardX>=2.6.4",
        "tensorflow-datasets>=4.9.10",
        "tokenizers>=0.21,<1",  # Version 1 has another interface, without training.
        "tqdm>=4.66",
    ],
    extras_require={
        "cuda": ["jax[cuda13]"],
        "cuda12": ["jax[cuda12]"],
        "tpu": ["jax[tpu]"],
        "benchmark": ["minicons", "torch>=2.8", "transformers"],
        "test": [
            "hypothesis",
            "ipykernel",
            "marionette-driver",
            "nbclient",
            "nltk",
            "playwright",
            "pytest",
            "pytest-xdist>=3.8",
            "tensorboard",
        ],
        "lint": ["mypy", "ruff"],
        "docs": ["mkdocs>=1.6,<2", "mkdocs-material>=9.5"],  # The theme needs MkDocs 1.
    },
    entry_points={"console_scripts": ["hierjax = hierjax.cli:main"]},
)
