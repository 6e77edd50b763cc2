"""A network limit: a namespace whose one way out is a filtering proxy in this process.

The package imports nothing, so that a launch with no limit doesn't load the proxy.
"""
