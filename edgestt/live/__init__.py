"""Speech as it is spoken: the microphone and endless pipes."""
