"""What the server says of itself."""

from wyoming.info import AsrModel, AsrProgram, Attribution, Info, WakeModel, WakeProgram

from edgestt import __version__
from edgestt.server.service import Service

_MAKER = Attribution("edgestt", "")


def describe(service: Service) -> Info:
    return Info(asr=[_asr_program(service)], wake=[_wake_program(service)] if service.wake_names else [])


def _wake_program(service: Service) -> WakeProgram:
    models = [
        WakeModel(
            name=name,
            attribution=_MAKER,
            installed=True,
            description=name,
            version=__version__,
            languages=service.languages,
            phrase=name,
        )
        for name in service.wake_names
    ]
    return WakeProgram(
        name="edgestt",
        attribution=_MAKER,
        installed=True,
        description="Wake phrases of your own choosing",
        version=__version__,
        models=models,
    )


def _asr_program(service: Service) -> AsrProgram:
    name = service.recognizer.model
    model = AsrModel(
        name=name,
        attribution=_MAKER,
        installed=True,
        description=name,
        version=__version__,
        languages=service.languages,
    )
    return AsrProgram(
        name="edgestt",
        attribution=_MAKER,
        installed=True,
        description="Offline streaming speech-to-text",
        version=__version__,
        models=[model],
        supports_transcript_streaming=True,
    )
