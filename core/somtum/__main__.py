"""The `somtum` command. A hook and the status line go their own ways before the command line's imports."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and arguments[1:] not in (["--help"], ["-h"]):
        from somtum.runtime import engine

        engine.main(arguments[1:])
    if arguments == ["statusline"]:
        from somtum.features.usage import statusline

        statusline.main()
    from somtum.cli.main import run

    run()


if __name__ == "__main__":
    main()
