"""The script of the processes that the server, a sweep or a check starts for its own use.

It loads the native module alone, and from this very folder, so it starts quickly and is the same
release as its caller whatever the search path holds.
"""

import os
import sys

if __name__ == "__main__":
    import signal

    # Ctrl-C is for the caller, which then ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.path.insert(0, os.path.dirname(__file__))
    sys.exit(__import__("_native").main(["grundy", *sys.argv[1:]]))
