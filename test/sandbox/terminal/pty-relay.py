"""Runs a command on a pseudo-terminal, and relays standard input and output to it.

The end of standard input closes the terminal. Standard error gets two lines: the command's process id, and then its
exit status, which is negative if a signal killed it.
"""

import fcntl
import os
import pty
import select
import struct
import sys
import termios

pid, terminal = pty.fork()
if pid == 0:
    os.execv(sys.argv[1], sys.argv[1:])
fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
print(pid, file=sys.stderr, flush=True)

try:
    while True:
        source = select.select([0, terminal], [], [])[0][0]
        data = os.read(source, 65536)
        if not data:
            break
        os.write(1 if source == terminal else terminal, data)
except OSError:
    pass  # Linux answers with EIO once the command has closed its side.
os.close(terminal)
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), file=sys.stderr)
