"""Tables and figures from run folders. Nothing here needs JAX."""
