"""Opening a file or a frame, and finding its header and rows."""
