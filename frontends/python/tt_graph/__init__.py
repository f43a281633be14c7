"""Dataflow graphs for Tenstorrent's Wormhole and Blackhole: build or load one, compile it once, run it many times."""

from . import _native
from .errors import *
from .graph import Graph as Graph
from .graph import Tensor as Tensor
from .graph import load as load
from .graph import loads as loads
from .ops import *
from .program import DevicePort as DevicePort
from .program import Estimate as Estimate
from .program import Program as Program
from .program import Runner as Runner
from .program import Seconds as Seconds
from .program import TensorInfo as TensorInfo
from .program import load_program as load_program

__version__ = _native.version
