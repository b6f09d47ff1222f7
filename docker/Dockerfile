# The image in which the platforms run score.py: pinned libraries and the protocol's models.
# Build it from the repository's root with `make image`.
#
# On Codabench a participant can run code in this image, so it must never hold references.
# Nothing is copied in: each step sees the build context through a mount that ends with it.

# The default torch for Linux brings its own CUDA libraries: the base needs only Python 3.11.
ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}

ENV PATH=/opt/venv/bin:${PATH} HF_HOME=/opt/huggingface

# For a CPU image, set TORCH to a CPU wheel's path or URL, and REQUIRE_CUDA to 0.
ARG TORCH=torch
ARG REQUIRE_CUDA=1
RUN --mount=type=bind,source=constraints.txt,target=/tmp/constraints.txt \
    python3 -m venv /opt/venv \
    && pip install --no-cache-dir --constraint /tmp/constraints.txt "${TORCH}" numpy \
    && { [ "${REQUIRE_CUDA}" = 0 ] || python3 -c "import sys, torch; torch.version.cuda or \
sys.exit(f'torch {torch.__version__} is not a CUDA build. For a CPU image, set REQUIRE_CUDA=0.')"; }

RUN --mount=type=bind,target=/context \
    pip install --no-cache-dir --constraint /context/constraints.txt "/context[neural,fast]"

# PROTOCOL is a built-in name or a phase's protocol.yaml. MODEL replaces one model: METRIC=NAME.
ARG PROTOCOL=biolaysumm
ARG MODEL=
WORKDIR /context
RUN --mount=type=bind,target=/context \
    layscore models --protocol "${PROTOCOL}" ${MODEL:+--model "${MODEL}"} \
    && mkdir -p "${HF_HOME}" && chmod -R a+rX "${HF_HOME}"

ENV HF_HUB_OFFLINE=1
WORKDIR /app

# No ENTRYPOINT, which the platforms would put before their command, and no USER, since only
# root can write to Codabench's output folder.
