"""Running the configurations and matrix files of the original CofiRank program."""

from activmetal.cofirank.original.config import Config, read_config
from activmetal.cofirank.original.lsvm import read_lsvm, write_lsvm
from activmetal.cofirank.original.runner import run_config

__all__ = ["Config", "read_config", "read_lsvm", "run_config", "write_lsvm"]
