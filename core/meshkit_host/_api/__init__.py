"""Every route, in one file for each subject."""
