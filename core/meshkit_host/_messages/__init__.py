"""A session's messages: the one ingress, paging, branching and the UI stream."""
