"""Running one provider: options in, committed records and events out."""
