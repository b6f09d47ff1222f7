# The image in which the platforms run score.py: pinned libraries and the protocol's models.
# Build it with `make image`.
#
# On Codabench a participant can run code in this image, so it must never hold references.
# Nothing is copied in: each step sees the build context through a mount that ends with it.

# The default torch for Linux brings its own CUDA libraries: the base needs only Python 3.11.
ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}

ENV PATH=/opt/venv/bin:${PATH} HF_HOME=/opt/huggingface

WORKDIR /context

# TORCH may be a wheel's URL, or its path as docker/NAME.whl. A CPU wheel needs REQUIRE_CUDA=0.
# This step sees no source files, so that a change to them does not fetch torch again.
ARG TORCH=torch
ARG REQUIRE_CUDA=1
RUN --mount=type=bind,source=constraints.txt,target=/context/constraints.txt \
    --mount=type=bind,source=docker,target=/context/docker \
    python3 -m venv /opt/venv \
    && pip install --no-cache-dir --constraint constraints.txt "${TORCH}" numpy \
    && { [ "${REQUIRE_CUDA}" = 0 ] || python3 -c "import sys, torch; torch.version.cuda or \
sys.exit(f'torch {torch.__version__} is not a CUDA build. For a CPU image, set REQUIRE_CUDA=0.')"; }

# WHEEL is the layscore that `make image` writes. LIBRARIES adds what a metric of your own imports.
ARG WHEEL
ARG LIBRARIES=
RUN --mount=type=bind,target=/context \
    pip install --no-cache-dir --constraint constraints.txt "${WHEEL}[neural,fast]" ${LIBRARIES}

# PROTOCOL lists built-in names or phases' protocol.yaml. MODEL replaces one model: METRIC=NAME.
# A model that is named by a path travels in the bundle, or lies on the worker.
# Each model keeps its card and licence beside its weights; each library keeps its own in /opt/venv.
ARG PROTOCOL=biolaysumm
ARG MODEL=
RUN --mount=type=bind,target=/context \
    for protocol in ${PROTOCOL}; do \
        layscore models --skip-local --protocol "${protocol}" ${MODEL:+--model "${MODEL}"} || exit; \
    done \
    && mkdir -p "${HF_HOME}/hub" \
    && python3 -c "import huggingface_hub as hub; [hub.snapshot_download(repo.repo_id, \
revision=revision.commit_hash, allow_patterns=['README*', 'LICEN*', 'NOTICE*']) \
for repo in hub.scan_cache_dir().repos for revision in repo.revisions]" \
    && chmod -R a+rX "${HF_HOME}"

ENV HF_HUB_OFFLINE=1
WORKDIR /app

# No ENTRYPOINT, which the platforms would put before their command, and no USER, since only
# root can write to Codabench's output folder.
