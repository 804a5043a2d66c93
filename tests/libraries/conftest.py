"""These tests run against the real libraries, which `make test-libraries` installs."""

import jax

jax.config.update("jax_enable_x64", True)
