# Each target first installs what it needs: Debian packages, and the project into .venv.

PYTHON ?= /usr/bin/python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
# One worker more than there are cores, because many tests wait for a server or for real time.
PYTEST := $(BIN)/pytest -n $$(($$(nproc) + 1)) --dist loadfile --no-loadscope-reorder

RUN_PACKAGES := ca-certificates python3-venv python3-dev gcc libc6-dev cmake ninja-build pkg-config \
	libssl-dev libcoap3-dev gcc-arm-none-eabi libnewlib-arm-none-eabi gcc-avr avr-libc \
	libsimavr-dev libelf-dev clang-19 lld-19 verilator g++ sdcc sdcc-ucsim
LINT_PACKAGES := clang-tidy-19 libclang-rt-19-dev valgrind
TEST_PACKAGES := git postgresql openssl libcoap3-bin tshark mspdebug \
	curl mosquitto mosquitto-clients chromium chromium-driver iproute2 docker-compose systemd \
	llvm-19 pari-gp gdb-multiarch gdb-avr libns3-dev faketime \
	libgcrypt20 libstdc++-arm-none-eabi-newlib prometheus influxdb

NATIVE_SOURCES := CMakeLists.txt $(wildcard node-fw/generated/*/*.[ch]) \
	$(shell find gateway/native node-fw/include node-fw/src node-fw/papers node-fw/arch/portable -type f)

define install_missing
	@missing=$$(for package in $(1); do \
		dpkg-query -W -f='$${db:Status-Status}' $$package 2>/dev/null | grep -qx installed \
			|| echo $$package; done); \
	if [ -n "$$missing" ]; then \
		echo Installing $$missing; \
		$(SUDO) apt-get update -qq; \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq --no-install-recommends $$missing; \
	fi
endef

.PHONY: demo test test-quick fuzz lint lint-python lint-page install generate performance lock clean \
	run-packages lint-packages test-packages

demo: install
	$(BIN)/motekey demo

# The linters run while Debian installs the tests' packages.
test: install lint-packages
	$(MAKE) --no-print-directory --jobs 2 test-packages lint
	$(PYTEST)

test-quick: lint-python test-packages
	$(PYTEST) $$(cat tests/quick.txt)

fuzz: install test-packages
	$(BIN)/python -m tests.fuzz

lint: lint-python lint-page lint-packages
	$(BIN)/python -m tests.lint

lint-python: install
	$(BIN)/ruff format --check --quiet
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

lint-page: install
	cd gateway && export DENO_NO_UPDATE_CHECK=1 && ../$(BIN)/deno fmt --check --quiet \
		&& ../$(BIN)/deno lint --quiet

install: .venv/project-installed

generate: install
	$(BIN)/python -m motekey_fw.generate $(ONLY:%=--only %)

performance: install
	$(call install_missing,yosys)
	$(BIN)/python -m motekey_meter.performance_page
	$(BIN)/python -m motekey_meter.papers.page

lock: install
	$(BIN)/uv pip compile --quiet --native-tls --all-extras --generate-hashes --no-annotate \
		--custom-compile-command 'make lock' --output-file requirements.lock pyproject.toml

clean:
	rm -rf .venv build dist

run-packages:
	$(call install_missing,$(RUN_PACKAGES))

lint-packages: run-packages
	$(call install_missing,$(LINT_PACKAGES))

test-packages: lint-packages
	$(call install_missing,$(TEST_PACKAGES))

.venv/dependencies-installed: requirements.lock | run-packages
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes --requirement requirements.lock
	touch $@

.venv/project-installed: .venv/dependencies-installed pyproject.toml $(NATIVE_SOURCES)
	$(BIN)/pip install --quiet --no-build-isolation --no-deps --editable .
	touch $@
