from harkback_server.cli.main import main

main()
