"""The commands that act on a running host. They reach it only through `meshkit.client`."""
