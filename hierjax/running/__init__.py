"""From a config to finished run folders, and from those to a report."""
