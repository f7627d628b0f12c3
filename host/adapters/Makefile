# The Deep Agents backends: see docs/deep-agents.md. What is installed goes into ignored folders.
CONDA_PACKAGES := python=3.11 ruff=0.16.9 mypy=2.3.0 pip=26.2.1 setuptools=84.0.0 wheel=0.48.0
NODE_MODULES := typescript/node_modules/.package-lock.json
NPM_FLAGS := --ignore-scripts --no-audit --no-fund --loglevel=error

ifneq ($(shell command -v ruff >/dev/null && python3 -c 'import mypy, pip, setuptools, wheel' 2>/dev/null && echo found),found)
PYTHON_TOOLS := .tools/installed
BIN := $(CURDIR)/.tools/bin/
endif

.PHONY: lint lint-typescript lint-python integration integration-typescript integration-python need-cairn clean

lint: lint-typescript lint-python

lint-typescript: $(NODE_MODULES)
	cd typescript && node_modules/.bin/biome ci --error-on-warnings . && node_modules/.bin/tsc --noEmit

lint-python: $(PYTHON_TOOLS)
	cd python && $(BIN)ruff check . && $(BIN)ruff format --check . && $(BIN)python3 -m mypy

integration: integration-typescript integration-python

# The tests run against each package as it is installed, and not against its source.
integration-typescript: need-cairn $(NODE_MODULES)
	cd typescript && rm -rf build dist && mkdir build && npm pack --silent --pack-destination build
	cd typescript/build && echo '{"type":"module"}' >package.json && npm install $(NPM_FLAGS) --offline --legacy-peer-deps ./*.tgz
	cd typescript/build && cp ../test/* . && CAIRN='$(CAIRN)' node --test --test-reporter=spec --test-timeout=90000 *.test.js

integration-python: need-cairn $(PYTHON_TOOLS)
	cd python && rm -rf build && $(BIN)python3 -m pip install --quiet --root-user-action=ignore --no-index --no-build-isolation --no-deps --target build/site .
	cd python && CAIRN='$(CAIRN)' PYTHONPATH=build/site:tests/standin $(BIN)python3 -m unittest discover -s tests

need-cairn:
	@case '$(CAIRN)' in /*) test -x '$(CAIRN)';; *) false;; esac || { echo "usage: make integration CAIRN=/path/to/cairn" >&2; exit 2; }

$(NODE_MODULES): typescript/package-lock.json
	cd typescript && npm ci $(NPM_FLAGS)

.tools/installed: Makefile
	@command -v micromamba >/dev/null || { echo "this needs micromamba, or else ruff and a python3 with mypy, pip, setuptools and wheel" >&2; exit 2; }
	rm -rf .tools
	micromamba create --yes --quiet --prefix '$(CURDIR)/.tools' --override-channels --channel conda-forge $(CONDA_PACKAGES)
	touch $@

clean:
	rm -rf .tools typescript/node_modules typescript/dist typescript/build python/build python/src/*.egg-info python/.*_cache
