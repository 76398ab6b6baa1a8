"""Whether we run in a notebook."""

import sys
from typing import Any


def kernel_shell() -> Any:
    """IPython's shell, if it serves a notebook and no terminal. Otherwise None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None
