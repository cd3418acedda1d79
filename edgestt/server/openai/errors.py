"""Errors in OpenAI's shape."""

from http import HTTPStatus

from edgestt import AudioError, ConfigError, EdgeSTTError


class ApiError(EdgeSTTError):
    """`param` names the request's field that is at fault."""

    def __init__(self, status: int, message: str, code: str | None = None, param: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self._code = code
        self._param = param

    @classmethod
    def of(cls, error: EdgeSTTError | MemoryError) -> "ApiError":
        match error:
            case ApiError():
                return error
            case AudioError():
                return cls(HTTPStatus.BAD_REQUEST, str(error), code="invalid_value", param="file")
            case ConfigError():
                return cls(HTTPStatus.BAD_REQUEST, str(error), code="unsupported_value")
            case MemoryError():
                return cls(HTTPStatus.SERVICE_UNAVAILABLE, "the server is out of memory")
        return cls(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))

    def fields(self) -> dict[str, str | None]:
        kind = "server_error" if self.status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid_request_error"
        return {"message": str(self), "type": kind, "param": self._param, "code": self._code}


def invalid(param: str | None, message: str) -> ApiError:
    return ApiError(HTTPStatus.BAD_REQUEST, message, code="invalid_value", param=param)
