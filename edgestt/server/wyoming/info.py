"""What the server says of itself."""

from wyoming.info import AsrModel, AsrProgram, Attribution, Info

from edgestt import __version__
from edgestt.server.service import Service


def describe(service: Service) -> Info:
    maker, name = Attribution("edgestt", ""), service.recognizer.model
    model = AsrModel(
        name=name,
        attribution=maker,
        installed=True,
        description=name,
        version=__version__,
        languages=service.languages,
    )
    program = AsrProgram(
        name="edgestt",
        attribution=maker,
        installed=True,
        description="Offline streaming speech-to-text",
        version=__version__,
        models=[model],
        supports_transcript_streaming=True,
    )
    return Info(asr=[program])
