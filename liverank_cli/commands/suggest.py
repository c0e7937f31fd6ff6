from liverank_cli.options import Commands

COMMANDS: Commands = {}
