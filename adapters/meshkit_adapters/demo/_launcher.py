"""Run by its path, this starts `_program` as a package of its own, without importing meshkit."""

import importlib

if __name__ == "__main__":
    importlib.import_module("_program.main").main()
