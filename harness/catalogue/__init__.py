"""The bundled checks, and the differences that they are known to find."""
