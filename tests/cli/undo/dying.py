"""Runs `journal`, and dies without any clean-up at the Nth call of one function.

python dying.py MODULE NAME before|after N ARGUMENTS...
"""

import importlib
import itertools
import os
import sys

from cli.main import main

if __name__ == "__main__":
    module, name, moment, nth = sys.argv[1:5]
    del sys.argv[1:5]
    owner = importlib.import_module(module)
    *classes, name = name.split(".")
    for each in classes:
        owner = getattr(owner, each)
    real, calls = getattr(owner, name), itertools.count(1)

    def fatal(*arguments, **options):
        due = next(calls) == int(nth)
        if due and moment == "before":
            os._exit(9)
        result = real(*arguments, **options)
        if due:
            os._exit(9)
        return result

    setattr(owner, name, fatal)
    main()
