"""Work that needs the whole host, such as a launch, Fresh or a backup."""
