"""The data that moves between the layers: events, frames, parts, effects, cursors and launches."""
