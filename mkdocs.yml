site_name: hierjax
site_description: Hierarchical or linear generalization in neural networks
strict: true
# Links name files, so that the built pages can also be read straight from disk.
use_directory_urls: false

# The site loads nothing from the network. Web fonts, repo_url, Mermaid and the offline plugin would.
theme:
  name: material
  font: false
  palette:
    primary: blue grey
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - search.highlight
extra_css:
  - site.css

plugins:
  - search:
      # Dots and underscores split too, so that "snapshot" finds checkpoint.snapshot_every.
      separator: '[\s\-_.,:=/"()\[\]]+'

markdown_extensions:
  - tables
  - toc:
      permalink: true
  - pymdownx.highlight
  - pymdownx.superfences:
      preserve_tabs: true  # The examples of tab-separated files must survive copying.

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - Use your own data: own-data.md
      - Use your own grammar: own-grammar.md
      - Train on natural text: text.md
      - Pre-train: pretraining.md
      - Change the training mix: mixes.md
      - Choose a model: models.md
      - Use your own model: own-model.md
      - Look inside a model: inside.md
      - Test people: human-experiments.md
      - Resume and extend runs: long-runs.md
      - Launch on TPUs and Slurm: launching.md
  - Reference:
      - Commands: usage.md
      - Configs: config.md
      - Python: python.md
      - Reports: reports.md
      - The run folder: run-folder.md
      - Question formation: questions.md
      - Tense and the passive: transformations.md
      - Second blue ball: ordinals.md
      - Glossary: glossary.md
  - Replications:
      - Yedetore & Kim: replication.md
      - Coopmans et al.: ordinals-replication.md
      - McCoy, Frank & Linzen: mccoy.md
      - Training objectives: objectives.md
      - The ledger: ledger.md
  - About:
      - Performance: performance.md
      - Architecture: architecture.md
      - Citing: citing.md
