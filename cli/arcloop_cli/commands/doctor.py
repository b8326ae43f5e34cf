import typer

from arcloop_cli.options import Home


def command(home: Home = None) -> None:
    """Check Label Studio, the token, the webhook, Redis, the worker and the device, and say how to mend each."""
    from arcloop_cli.checks import run_checks
    from arcloop_cli.home import settings_of
    from arcloop_cli.terminal import say

    healthy = True
    for check in run_checks(settings_of(home)):
        say(f"{'ok  ' if check.passed else 'FAIL'}  {check.name}: {check.detail}", "" if check.passed else "red")
        healthy &= check.passed
    raise typer.Exit(0 if healthy else 1)
