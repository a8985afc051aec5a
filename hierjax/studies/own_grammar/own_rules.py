"""The user's transformation and its rival, as Python functions on trees."""

import dataclasses
from collections.abc import Callable
from typing import Any

from hierjax.data.pairs import MEANING_MARKER
from hierjax.data.readers import text
from hierjax.errors import InputError, in_own_code
from hierjax.grammar.trees import Tree

_NAMES = ("hierarchical", "linear")
_FORM = "docs/own-grammar.md gives the form that the rules must have."


@dataclasses.dataclass(frozen=True)
class Rules:
    """From the file `name`."""

    name: str
    marker: str
    functions: dict[str, Callable[[Tree], Any]]

    def outputs(self, tree: Tree) -> tuple[Tree, Tree] | None:
        """The hierarchical and the linear output, or None if a rule does not apply."""
        hierarchical, linear = (self._output(rule, tree) for rule in _NAMES)
        return (hierarchical, linear) if hierarchical and linear else None

    def _output(self, rule: str, tree: Tree) -> Tree | None:
        try:
            found = self.functions[rule](tree)
            if found is None:
                return None
            words = found.words() if isinstance(found, Tree) else found
            words = text.words(text.normalize(words if isinstance(words, str) else " ".join(words)))
            if not words:
                raise InputError("it gave no words. Return None where it does not apply.")
        except Exception as error:
            sentence = text.excerpt(" ".join(tree.words()))
            raise in_own_code(self.name, error, f"That was {rule}() on {sentence}.") from None
        is_tree = isinstance(found, Tree) and found.words() == words
        return found if is_tree else Tree("", tuple(map(Tree, words)))


def read(code: bytes, name: str) -> Rules:
    """Runs the file."""
    found: dict[str, Any] = {"__name__": "rules", "__file__": name}
    try:
        exec(compile(code, name, "exec"), found)
        if missing := [rule for rule in _NAMES if not callable(found.get(rule))]:
            raise InputError(f"it defines no function {missing[0]}(tree).")
        marker = found.get("MARKER", "APPLY")
        if not (isinstance(marker, str) and marker.isupper() and marker.isalnum()):
            raise InputError("MARKER must be one word in capitals.")
        if marker in ("DECL", MEANING_MARKER):
            raise InputError(f"the MARKER {marker} is that of another task.")
    except Exception as error:
        raise in_own_code(name, error, _FORM) from None
    return Rules(name, marker, {rule: found[rule] for rule in _NAMES})
