from arcloop_cli.main import main

main()
