"""Running evaluations: in this process, in local workers, or on an executor.

Workers import this package, so it imports nothing heavy.
"""
