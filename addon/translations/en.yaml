configuration:
  model:
    name: Model
    description: en-small is for English, and is the fastest. Other languages need a Whisper.
  language:
    name: Language
    description: Such as de. Without one, each pipeline's own language is used.
  wake_phrases:
    name: Wake phrases
    description: Such as "hey computer". They need en-small.
  extra_sentences:
    name: Extra sentences
    description: Commands beyond Home Assistant's own, such as "feed the (cat|fish)".
