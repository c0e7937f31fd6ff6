import runpy

runpy.run_module("liverank_cli.launch", run_name="__main__", alter_sys=True)
