"""The `somtum` command. A hook goes its own way before the command line's imports."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and arguments[1:] not in (["--help"], ["-h"]):
        from somtum.runtime import engine

        engine.main(arguments[1:])
    from somtum.cli.main import run

    run()


if __name__ == "__main__":
    main()
