# One image per dependency group: gateway, image, audio, video or model3d. From the repository's root:
#   docker build -f infra/Dockerfile --build-arg GROUP=audio .
FROM python:3.14.8-slim-trixie AS base
# Numba's cache holds only for the processor that it was compiled for, hence "generic".
ENV PATH=/opt/suchlike/venv/bin:$PATH \
    XDG_CACHE_HOME=/opt/suchlike/cache \
    NUMBA_CPU_NAME=generic \
    NUMBA_CACHE_DIR=/tmp/numba \
    SUCHLIKE_LIBRARY=/tmp/library

FROM base AS build
ARG GROUP
ENV UV_PYTHON=/opt/suchlike/venv UV_COMPILE_BYTECODE=1 UV_CACHE_DIR=/var/cache/uv HF_HOME=/var/cache/hub
WORKDIR /source
RUN python -m venv --without-pip /opt/suchlike/venv
RUN /usr/local/bin/pip install --no-cache-dir uv==0.14.1
COPY pyproject.toml ./
COPY infra/constraints.txt infra/
RUN uv pip install --group "${GROUP:?}" --constraint infra/constraints.txt
COPY . .
RUN uv pip install --no-deps .
RUN NUMBA_CACHE_DIR=/opt/suchlike/numba python infra/warm.py "$GROUP"
RUN mkdir -p /opt/suchlike/numba && cp infra/entrypoint.sh /opt/suchlike && chmod -R a+rX /opt/suchlike

FROM base
COPY --from=build /opt/suchlike /opt/suchlike
# The official image leaves the standard library uncompiled, which a read-only start would pay for.
RUN python -m compileall -q -x /test/ /usr/local/lib/python3.14 && install -d -m 1777 /blobs
USER 1000:1000
ENTRYPOINT ["sh", "/opt/suchlike/entrypoint.sh"]
CMD ["suchlike", "--help"]
