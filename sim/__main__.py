"""The entry point of `python -m sim` and `shoal`."""

import atexit
import gc
import os
import sys
from pathlib import Path

_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def main() -> None:
    """Run the command line."""
    # In an ASCII locale, no file or argument could have any other letter. Such systems store names as UTF-8.
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.environ.setdefault("PYTHONIOENCODING", "ascii")
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # `python -m` puts the working folder first, where a user's models.py or analysis.py would hide ours.
    # `shoal` puts its own folder there, in which PySAT installs a script called models.py.
    hiding = {Path.cwd(), Path(sys.argv[0]).resolve().parent} - {Path(__file__).parents[1]}
    sys.path[:] = [entry for entry in sys.path if Path(entry).absolute() not in hiding]
    # Our matrices are small, and a study runs a process on each core: idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    # Importing makes a million objects that never die. By default the collector would search them again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

    try:
        from sim.running.stopping import stoppable

        with stoppable(then_die=False):
            from sim.cli.app import start

            start()
    except KeyboardInterrupt as stop:
        from sim.running.stopping import exit_status

        sys.exit(exit_status(stop))


if __name__ == "__main__":
    main()
