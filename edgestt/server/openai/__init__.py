"""OpenAI's transcription routes over HTTP, and the page."""
