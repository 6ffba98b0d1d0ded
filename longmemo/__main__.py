"""The entry point. Hooks are dispatched before typer is imported: it is slow, and its usage errors block agents."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] != ["--help"]:
        from longmemo.agents.hook import run

        run(sys.argv[2:])
    else:
        from longmemo.cli.app import run as run_command

        run_command()


if __name__ == "__main__":
    main()
