"""`arcloop dashboard`."""

from arcloop_cli.options import Home


def command(home: Home = None) -> None:
    """Print a link that opens the dashboard without a password. It works for 15 minutes."""
    from arcloop_cli.home import dashboard_address, existing_store, settings_of

    settings = settings_of(home)
    existing_store(settings).close()
    print(dashboard_address(settings))
