# Two images, from the repository's root:
#   docker build -f docker/Dockerfile --target cpu -t arcloop-cpu .
#   docker build -f docker/Dockerfile --target cuda -t arcloop-cuda .
FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 ARCLOOP_HOME=/data HF_HOME=/data/huggingface
# The owner of the host's folder that is mounted at /corpora, so that both sides can read and write it.
ARG USER_ID=1000
RUN useradd --uid "$USER_ID" --no-log-init --create-home arcloop && install -d -o arcloop -m 700 /data /corpora \
    && install -d -o arcloop -m 755 /script
COPY constraints.txt /src/
WORKDIR /corpora
VOLUME /data
EXPOSE 9090
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/health', timeout=3)"]
ENTRYPOINT ["arcloop"]
# Refuses to start without ARCLOOP_SECRET.
CMD ["serve", "--host", "0.0.0.0"]

# PyTorch brings its own CUDA libraries; the host supplies the driver. The default build is for CUDA 13, which needs
# driver 580 or newer and has dropped the V100 and older cards. For those, name one of PyTorch's CUDA 12 indexes.
FROM base AS cuda
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
ARG TORCH_INDEX=https://pypi.org/simple
RUN pip install -c /src/constraints.txt --index-url "$TORCH_INDEX" torch
COPY . /src
RUN pip install -c /src/constraints.txt "/src[postgres]"
USER arcloop

FROM base AS cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install -c /src/constraints.txt --no-deps --index-url "$TORCH_INDEX" torch
COPY . /src
RUN pip install -c /src/constraints.txt "/src[postgres]"
USER arcloop
