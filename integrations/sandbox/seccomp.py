"""A seccomp allow-list, assembled here because libseccomp is missing from many systems."""

import ctypes
import errno
import os
import struct

from twosource.integrations.sandbox.syscalls import ALLOWED, CHECKED, MACHINES

LOAD, AND, IF_EQUAL, RETURN = 0x20, 0x54, 0x15, 0x06
NUMBER, ARCHITECTURE, ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
ALLOW, KILL, FAIL = 0x7FFF0000, 0x80000000, 0x00050000
DENY = FAIL | errno.EPERM
PR_SET_SECCOMP, MODE_FILTER = 22, 2

THREAD = 0x00010500  # CLONE_THREAD, CLONE_FILES and CLONE_VM
NAMESPACES = 0x7E020000
DESCRIPTOR_COMMANDS = (0, 1, 2, 3, 4, 1030)  # not F_SETOWN, which can signal other processes
CLOSE_ON_EXEC = (0x5450, 0x5451)

Program = list[bytes]


def install() -> None:
    """Filters this process's system calls for good. No-new-privileges must be set."""
    machine = os.uname().machine
    if machine not in MACHINES or struct.calcsize("P") != 8:
        raise OSError("only 64-bit x86 and ARM are supported")
    program = assemble(machine)
    code = ctypes.create_string_buffer(b"".join(program))
    prctl(PR_SET_SECCOMP, MODE_FILTER, struct.pack("HP", len(program), ctypes.addressof(code)))


def prctl(option: int, value: int, data: bytes | None = None) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(option, ctypes.c_ulong(value), data, None, None):
        raise OSError(f"prctl {option} failed: {os.strerror(ctypes.get_errno())}")


def assemble(machine: str) -> Program:
    column, architecture = MACHINES[machine]
    rules = {name: _verdict(ALLOW) for name in ALLOWED} | _checks()
    calls = [_step(LOAD, NUMBER)]
    for name, numbers in (ALLOWED | CHECKED).items():
        if (number := numbers[column]) is not None:
            calls += _when(number, rules[name])
    native = [_step(LOAD, ARCHITECTURE), _step(IF_EQUAL, architecture, then=1), *_verdict(KILL)]
    return native + calls + _verdict(DENY)


def _checks() -> dict[str, Program]:
    no_new_limit = _argument(2) + _when(0, _argument(2, high=True) + _one_of(0))
    return {
        "open": _no_truncating_read(1),
        "openat": _no_truncating_read(2),
        "fcntl": _argument(1) + _one_of(*DESCRIPTOR_COMMANDS),
        "ioctl": _argument(1) + _one_of(*CLOSE_ON_EXEC),
        "prlimit64": no_new_limit + _verdict(DENY),
        "tgkill": _argument(0) + _one_of(os.getpid()),
        "clone": [*_argument(0), _step(AND, THREAD | NAMESPACES), *_one_of(THREAD)],
        "clone3": _verdict(FAIL | errno.ENOSYS),  # its flags cannot be read; libc then uses clone
    }


def _no_truncating_read(flags: int) -> Program:
    """Before Linux 6.2, Landlock lets O_TRUNC empty a file that is not opened for writing."""
    writes = (os.O_TRUNC | os.O_WRONLY, os.O_TRUNC | os.O_RDWR)
    mask = _step(AND, os.O_TRUNC | os.O_ACCMODE)
    return [*_argument(flags), mask, *_one_of(os.O_RDONLY, os.O_WRONLY, os.O_RDWR, *writes)]


def _argument(index: int, high: bool = False) -> Program:
    return [_step(LOAD, ARGUMENTS + 8 * index + 4 * high)]


def _one_of(*values: int) -> Program:
    return [step for value in values for step in _when(value, _verdict(ALLOW))] + _verdict(DENY)


def _when(value: int, body: Program) -> Program:
    return [_step(IF_EQUAL, value, otherwise=len(body)), *body]


def _verdict(action: int) -> Program:
    return [_step(RETURN, action)]


def _step(operation: int, value: int, then: int = 0, otherwise: int = 0) -> bytes:
    return struct.pack("HBBI", operation, then, otherwise, value)
