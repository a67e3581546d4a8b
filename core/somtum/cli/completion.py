"""`completion`."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print a completion script. Load it in your shell's start-up file:

    \b
      bash  eval "$(somtum completion bash)"
      zsh   eval "$(somtum completion zsh)"    # after compinit
      fish  somtum completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "somtum", "_SOMTUM_COMPLETE").source())
