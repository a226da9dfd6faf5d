"""The package's names that are written in Python. It imports them when one is first used."""

# ruff: noqa: F403
from ._adapters import *
from ._conversion import *
from ._creation import *
from ._custom import *
from ._dtypes import *
from ._fusion import *
from ._installation import *
from ._linear import *
from ._manipulation import *
from ._random import *
from ._searching import *
from ._statistics import *
from ._tuning import *
