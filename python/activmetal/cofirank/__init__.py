"""CofiRank: matrix factorisation with a squared or a ranking loss."""

from activmetal.cofirank.model import CofiRank

__all__ = ["CofiRank"]
