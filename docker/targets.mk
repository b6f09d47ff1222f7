# The organiser's targets, which the Makefile includes. See docs/organiser.md.

DOCKER ?= docker
competition = $(shell $(BIN)/python -c 'from pathlib import Path; \
	from layscore.competition.settings import load_competition; \
	from layscore.competition.manifest import is_blind; \
	settings = load_competition(Path("competition.yaml")); print($(1))')
IMAGE ?= $(call competition,settings.competition_docker_image)
# A blind phase loads no model on the platform.
PROTOCOL ?= $(call competition,*(f"{p.reference_data}/protocol.yaml" \
	for p in settings.schedule if not is_blind(p.reference_data)))
BUILD_FLAGS ?=
SUBMISSION ?= reference_data/sample/systems/plain
REFERENCES ?= reference_data/sample/validation
GPU_FLAGS ?= --gpus all

.PHONY: bundle image image-score

bundle: install ## Build dist/codalab.zip and dist/codabench.zip
	$(BIN)/layscore bundle

image: install ## Build the scoring image that competition.yaml names, with its phases' models
	$(DOCKER) build --file docker/Dockerfile --tag '$(IMAGE)' \
		--build-arg 'PROTOCOL=$(PROTOCOL)' $(BUILD_FLAGS) .

image-score: install ## Score SUBMISSION against REFERENCES in that image, as Codabench would
	DOCKER='$(DOCKER)' sh docker/score-in-image.sh \
		'$(IMAGE)' '$(SUBMISSION)' '$(REFERENCES)' build/image-score $(GPU_FLAGS)
