"""Reading standard input in a thread, without blocking the rest of the process."""

import os


def detach() -> int:
    """A descriptor for standard input, leaving descriptor 0 at the null device.

    On Windows a library that is being loaded, such as numpy's, asks about descriptor 0, and waits
    for as long as another thread is reading it. Child processes cannot take our input either.
    """
    private, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return private
