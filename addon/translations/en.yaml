configuration:
  model:
    name: Model
    description: >-
      en-small is for English, and en-tiny is a faster one. parakeet makes far fewer errors, in 25 European
      languages, for five times the work and a download of 2.5 GB. Other languages need a Whisper.
  language:
    name: Language
    description: Such as de. Without one, each pipeline's own language is used.
  wake_phrases:
    name: Wake phrases
    description: Such as "hey computer". They must be English.
  extra_sentences:
    name: Extra sentences
    description: Commands beyond Home Assistant's own, such as "feed the (cat|fish)".
