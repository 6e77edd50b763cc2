"""A project's shared memory, in files that agents may also edit by hand."""
