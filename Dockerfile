FROM python:3.12-slim AS build
RUN python -m venv --without-pip /opt/nptot
COPY . /source
RUN pip --python /opt/nptot/bin/python install --no-cache-dir "/source[ko,parquet]"

FROM python:3.12-slim
COPY --from=build /opt/nptot /opt/nptot
RUN useradd --uid 10001 --create-home nptot
USER 10001
WORKDIR /home/nptot
# Made first, so that a new volume belongs to this user.
RUN mkdir --mode=700 nptot-data
VOLUME /home/nptot/nptot-data
# Kernels are compiled for one kind of CPU. On another, a worker compiles them again, here.
ENV PATH=/opt/nptot/bin:$PATH \
    NPTOT_DATA_DIR=/home/nptot/nptot-data \
    NUMBA_CACHE_DIR=/home/nptot/kernels \
    HF_HOME=/home/nptot/encoders \
    PYTHONUNBUFFERED=1
RUN ["python", "-m", "app.commands.compiling"]
# Names on the hub, or none. Unset, it is both defaults, and a build that cannot reach the hub goes on without.
ARG ENCODERS
RUN nptot fetch-encoders $ENCODERS || test -z "$ENCODERS"
EXPOSE 8000
CMD ["nptot", "serve", "--host", "0.0.0.0"]
