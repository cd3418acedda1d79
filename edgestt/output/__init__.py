"""What commands write: formats, subtitles, files and messages."""
