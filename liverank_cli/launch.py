"""`python -m liverank_cli` runs this.

The API's child processes import the main module, unless it is a `__main__.py`. Through this one they import the
package, which makes them find the layers.
"""

if __name__ == "__main__":
    from liverank_cli.main import main

    main()
