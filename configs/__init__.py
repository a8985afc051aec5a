"""The bundled configs. A wheel installs them as `hierjax.configs`."""
