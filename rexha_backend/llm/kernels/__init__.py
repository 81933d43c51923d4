"""The CPU engine's arithmetic, which Numba compiles for the processor at hand.

Every sum runs in a fixed order within one token, so a token's result never depends on the other tokens
of its step, or on the number of threads.
"""
