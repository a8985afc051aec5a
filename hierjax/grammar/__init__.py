"""Trees, weighted grammars and typed lambda terms, in pure Python."""
