"""Fuzz targets. `nox -s fuzz` runs them under atheris, and test_seeds.py without it."""
