# scripts/pack-addon puts edgestt's source beside this file.
FROM python:3.13-slim-trixie AS build
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev
COPY edgestt.tar.gz /tmp/
RUN python -m venv /opt/edgestt && /opt/edgestt/bin/pip install --no-cache-dir "edgestt[home] @ file:///tmp/edgestt.tar.gz"

FROM python:3.13-slim-trixie
COPY --from=build /opt/edgestt /opt/edgestt
COPY run.py /
ARG BUILD_VERSION BUILD_ARCH
LABEL io.hass.type="addon" io.hass.version="$BUILD_VERSION" io.hass.arch="$BUILD_ARCH"
CMD ["/opt/edgestt/bin/python", "/run.py"]
