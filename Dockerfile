ARG BASE=debian:bookworm-slim

FROM ${BASE} AS python
# LightGBM needs the OpenMP runtime.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libgomp1 python3 \
    && rm -rf /var/lib/apt/lists/*

FROM python AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ python3-dev python3-venv
# Behind a proxy with its own certificate authority, mount that file and give its path here.
ARG PIP_CERT
COPY pyproject.toml CMakeLists.txt README.md LICENSE /source/
COPY cpp /source/cpp
COPY python /source/python
RUN python3 -m venv /opt/activmetal \
    && /opt/activmetal/bin/pip install --no-cache-dir "/source[sklearn]"

FROM python
COPY --from=build /opt/activmetal /opt/activmetal
RUN useradd --create-home --uid 1000 activmetal && install -d -o activmetal /data
# The caches are in /tmp, so that `docker run --user` works with any user.
ENV PATH=/opt/activmetal/bin:$PATH ACTIVMETAL_CACHE=/tmp/activmetal MPLCONFIGDIR=/tmp/matplotlib
USER activmetal
WORKDIR /data
ENTRYPOINT ["activmetal"]
CMD ["paper"]
