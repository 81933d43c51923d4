"""Runs a command whose shared memory only its owner can open: `python private.py COMMAND...`.

Triton's Python backend creates each pool, and then calls `fchmod(0644)` whatever the umask. Changing the
mode back would leave a moment in which another user could open the pool, and go on reading it. So a
seccomp filter makes that one call do nothing.
"""

import ctypes
import os
import platform
import signal
import struct
import sys

# For each machine: its AUDIT_ARCH, and the number of fchmod.
MACHINES = {"x86_64": (0xC000003E, 91), "aarch64": (0xC00000B7, 52)}
PR_SET_NO_NEW_PRIVS, PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 38, 22, 2
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
SUCCEED_UNDONE, ALLOW = 0x00050000, 0x7FFF0000
NUMBER, ARCHITECTURE, SECOND_ARGUMENT = 0, 4, 24  # offsets in `struct seccomp_data`


def ignore_publishing() -> bool:
    """Whether the filter is in place, for this process and all that it starts."""
    if platform.machine() not in MACHINES:
        return False
    architecture, fchmod = MACHINES[platform.machine()]
    steps = [  # an instruction, the steps to skip if it holds and if not, and its operand
        (LOAD, 0, 0, ARCHITECTURE),
        (JUMP_IF_EQUAL, 0, 5, architecture),
        (LOAD, 0, 0, NUMBER),
        (JUMP_IF_EQUAL, 0, 3, fchmod),
        (LOAD, 0, 0, SECOND_ARGUMENT),
        (JUMP_IF_EQUAL, 0, 1, 0o644),
        (RETURN, 0, 0, SUCCEED_UNDONE),
        (RETURN, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    return not (
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        or prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program), 0, 0)
    )


if __name__ == "__main__":
    os.umask(0o077)
    if not ignore_publishing():
        print("Without seccomp, other users can open Triton's shared memory while it starts.", flush=True)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execvp(sys.argv[1], sys.argv[1:])
