"""Language models of plain text, tested on minimal pairs."""
