from liverank_cli.main import main

main()
