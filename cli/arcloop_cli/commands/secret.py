"""`arcloop secret`."""

from arcloop_cli.options import Home


def command(home: Home = None) -> None:
    """Print the password of the backend and its dashboard, making one if there is none."""
    from arcloop_cli.home import ensured_secret, settings_of

    print(ensured_secret(settings_of(home)))
