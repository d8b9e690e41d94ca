# From the project's root: docker build --file docker/Dockerfile --target cpu --tag whyflag .
FROM python:3.11-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/opt/whyflag/constraints.txt PIP_ROOT_USER_ACTION=ignore
WORKDIR /opt/whyflag
RUN useradd --uid 10001 --create-home whyflag
COPY pyproject.toml constraints.txt README.md ./
COPY app app
COPY models models
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
CMD ["whyflag", "serve", "--host", "0.0.0.0"]

# torch's usual Linux build brings its own CUDA libraries; the host gives only the driver, 580 or later.
FROM base AS gpu
RUN pip install ".[gpu]"
ENV WHYFLAG_DEVICE=cuda WHYFLAG_BATCH_TOKENS=131072 NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001

FROM base AS cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps --index-url "$TORCH_INDEX" torch
RUN pip install .
USER 10001
