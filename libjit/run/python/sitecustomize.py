"""`kcache run` puts this folder on PYTHONPATH, so that every Python imports this file at its start."""

import os
import sys

import kjit_adapters

kjit_adapters.install()


def _import_the_hidden_one() -> None:
    """The system or the user may have a `sitecustomize` too."""
    folder, itself = os.path.dirname(__file__), sys.modules.pop(__name__)
    places = [index for index, entry in enumerate(sys.path) if entry == folder]
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, itself)
        for index in places:  # Inductor makes its workers' PYTHONPATH from `sys.path`.
            sys.path.insert(index, folder)


_import_the_hidden_one()
