FROM python:3.12-slim AS build
RUN python -m venv --without-pip /opt/nptot
COPY . /source
RUN pip --python /opt/nptot/bin/python install --no-cache-dir "/source[parquet]"

FROM python:3.12-slim
COPY --from=build /opt/nptot /opt/nptot
RUN useradd --uid 10001 --create-home nptot
USER 10001
WORKDIR /home/nptot
# Kernels are compiled for one kind of CPU. On another, a worker compiles them again, here.
ENV PATH=/opt/nptot/bin:$PATH \
    NUMBA_CACHE_DIR=/home/nptot/kernels \
    PYTHONUNBUFFERED=1
RUN ["python", "-c", "from nptot_core.fitting import warm_up; warm_up()"]
EXPOSE 8000
CMD ["nptot", "serve", "--host", "0.0.0.0"]
