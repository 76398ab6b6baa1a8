"""Test a causal DAG against data: what is violated, and what to change.

    report = dagcheck.check("dag { a -> b -> c }", frame)

Names load on first use, so importing the package costs next to nothing.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
