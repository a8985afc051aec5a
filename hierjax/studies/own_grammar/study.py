"""The user's own grammar, as shared code sees it."""

import hashlib
from collections.abc import Iterable

from ml_collections import ConfigDict

from hierjax.config.settings import Setting
from hierjax.data.readers import files
from hierjax.errors import InputError
from hierjax.grammar.trees import Tree
from hierjax.sequences import views
from hierjax.sequences.splits import Source
from hierjax.sequences.study import KEYS, SequenceStudy, split_sizes
from hierjax.studies.own_grammar import examples
from hierjax.studies.own_grammar.design import Design
from hierjax.studies.questions.study import RELATIVE_CLAUSES


class OwnGrammar(SequenceStudy):
    """Sentences drawn from a grammar file."""

    name = "grammar"
    datasets = {"grammar": "Sentences of your own grammar, named by data.grammar.*."}
    keys = KEYS | {
        "data.grammar.file": Setting("", free=True),
        "data.grammar.lexicon": Setting("", free=True),
        "data.grammar.rules": Setting("", free=True),
        "data.grammar.depth": Setting(12, low=1),
        "data.grammar.front": Setting(""),
        "data.grammar.withhold": Setting(""),
    }
    reads_files = True
    kinds = RELATIVE_CLAUSES

    def check(self, config: ConfigDict) -> None:
        super().check(config)
        if not config.data.grammar.file:
            raise InputError("data.name=grammar needs a grammar. Set data.grammar.file.")

    def source(self, data: ConfigDict) -> Source:
        design, sizes = _design(data), split_sizes(data)
        examples.check(design, sizes)
        digests = [
            hashlib.sha256(file).hexdigest()
            for file in (design.grammar, design.lexicon, design.rules)
        ]
        rules = design.depth, design.front, design.withhold
        return Source(lambda seed: examples.generate(design, sizes, seed), (digests, rules, sizes))

    def gen_trees(self, data: ConfigDict) -> Iterable[Tree]:
        return examples.gen_trees(_design(data), split_sizes(data), data.seed)

    def diagnostic(self, data: ConfigDict) -> str:
        return "parting" if data.grammar.front or data.grammar.rules else "output"


def _design(data: ConfigDict) -> Design:
    keys = data.grammar
    grammar, lexicon, rules = (
        files.read_bytes(keys[key], f"data.grammar.{key}") if keys[key] else b""
        for key in ("file", "lexicon", "rules")
    )
    own = grammar, keys.file, lexicon, keys.lexicon, keys.depth, keys.front, keys.withhold
    return Design(*own, rules, keys.rules, brackets=data.view in views.OF_TREES)
