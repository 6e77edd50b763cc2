"""Files that go with messages: taking them in, keeping copies and serving them."""
