name: edgestt
slug: edgestt
version: "0.4.0"
description: Fast offline speech-to-text and wake phrases, which know your home's names
arch: [aarch64, amd64]
homeassistant_api: true
discovery: [wyoming]
backup_exclude: [cache]
options:
  model: en-small
  wake_phrases: []
  extra_sentences: []
schema:
  model: list(en-small|en-tiny|parakeet|whisper-tiny|whisper-base|whisper-small)
  language: str?
  wake_phrases: [str]
  extra_sentences: [str]
