# Every target sets up what it needs: the virtual environment, the dependencies, the build.

PYTHON ?= python3
# Arguments for pytest or the benchmarks: make test ARGS="tests/symbol -x"
ARGS ?=

BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/.installed
BUILT := .venv/.built
# The stub that is written last stands for them all.
STUBS := mxfront/symbol/_stubs/methods.pyi
CYTHON_SOURCES := $(wildcard $(addprefix mxfront/_cy/,*.pyx *.pxd *.pxi *.h */*.pxi native/*/*.[ch]))

export PIP_DISABLE_PIP_VERSION_CHECK := 1

.DELETE_ON_ERROR:
.PHONY: stubs build test test-cython test-twins test-install lint demo bench justify sanitize clean
.PHONY: bench-accuracy bench-peak bench-operators
.PHONY: bench-models bench-exports bench-numpy bench-optimize bindings annotate debug ecosystem test-numpy
.PHONY: test-arm sanitize-threads test-onnx

build: $(BUILT) $(STUBS)

$(INSTALLED): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	MXFRONT_BUILD=twins $(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

$(BUILT): $(CYTHON_SOURCES) mxfront/_profiling/_sampler.c $(wildcard mxfront/_profiling/native/*) setup.py | $(INSTALLED)
	MXFRONT_REQUIRE_CYTHON=1 $(BIN)/python setup.py --quiet build_ext --inplace
	$(BIN)/python -m compileall -q mxfront
	touch $@

# Any module may add a row to the operator table, or define a function in an operator's place.
$(STUBS): tools/stubs.py $(shell find mxfront -name '*.py') | $(INSTALLED)
	MXFRONT_PYTHON=all $(BIN)/python -m tools.stubs

# The two backends run at once, each on one BLAS thread; their reports are printed whole.
test: $(BUILT) $(STUBS)
	@OPENBLAS_NUM_THREADS=1 $(MAKE) --no-print-directory --keep-going --jobs=2 \
		$(if $(filter output-sync,$(.FEATURES)),--output-sync=target) test-cython test-twins

# These make no array of ours, or choose their own backends, so the two runs share them out.
WITH_CYTHON := tests/accelerators/test_backends.py tests/compiling/test_complex_numbers.py
WITH_TWINS := tests/compiling/test_optimize.py tests/compiling/test_changes_during_a_call.py

test-cython: $(BUILT)
	MXFRONT_PYTHON= MXFRONT_REQUIRE_CYTHON=1 \
		$(BIN)/python -m pytest -q -o cache_dir=.pytest_cache/cython \
		$(addprefix --ignore=,$(WITH_TWINS)) $(ARGS)

test-twins: $(INSTALLED)
	MXFRONT_PYTHON=all MXFRONT_REQUIRE_CYTHON= \
		$(BIN)/python -m pytest -q -o cache_dir=.pytest_cache/twins \
		$(addprefix --ignore=,$(WITH_CYTHON)) $(ARGS)

test-install: $(INSTALLED)
	$(BIN)/python -m pytest -v tests/install/check_installs.py $(ARGS)

# NumPy's own installed tests, on mxfront.array_api.
test-numpy: $(BUILT)
	$(BIN)/python -m pip install --quiet hypothesis
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.array_api.numpy_suite $(ARGS)

# The kernels' tests on 64-bit Arm, under emulation. Its build lies beside the machine's own.
ARM := build/arm
# QEMU 7.2 itself aborts when a child that was forked beside other threads starts one.
NOT_EMULATED := tests/backends/test_runtime.py::test_a_child_forked_beside_busy_threads_can_use_the_kernels

$(ARM)/.installed: tools/arm_root.sh | $(INSTALLED)
	tools/arm_root.sh $(ARM) $(BIN)/python
	touch $@

test-arm: export MXFRONT_REQUIRE_CYTHON := 1
test-arm: $(BUILT) $(ARM)/.installed
	CC=aarch64-linux-gnu-gcc $(ARM)/python setup.py --quiet build_ext --inplace
	MXFRONT_PYTHON= OPENBLAS_NUM_THREADS=1 $(ARM)/python -m pytest -q \
		-o cache_dir=.pytest_cache/arm --deselect $(NOT_EMULATED) $(or $(ARGS),tests/backends)

# Libraries built on MXNet, unchanged, in an environment of their own that sees this checkout.
ECOSYSTEM := .venv-ecosystem

$(ECOSYSTEM)/.installed: tests/ecosystem/requirements.txt tests/ecosystem/libraries.txt
	test -x $(@D)/bin/python || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-warn-conflicts -r tests/ecosystem/requirements.txt
	$(@D)/bin/python -m pip install --quiet --no-deps -r tests/ecosystem/libraries.txt
	touch $@

# MXNet's example programs come from a clone of its repository, which is made unless one is named:
# make ecosystem MXNET_CLONE=../mxnet
MXNET_CLONE ?= build/mxnet.git
MXNET_REVISION ?= 1.9.1
MXNET_EXAMPLES := build/mxnet-examples.tar

build/mxnet.git:
	git clone --quiet --bare --depth=1 --branch=$(MXNET_REVISION) https://github.com/apache/mxnet $@

$(MXNET_EXAMPLES): | $(MXNET_CLONE)
	mkdir -p $(@D)
	git -C $(MXNET_CLONE) archive --worktree-attributes $(MXNET_REVISION):example '*.py' > $@

# The libraries' own warnings about today's Python are not errors here.
ecosystem: $(BUILT) $(ECOSYSTEM)/.installed $(MXNET_EXAMPLES)
	MXNET_EXAMPLES=$(CURDIR)/$(MXNET_EXAMPLES) \
	$(ECOSYSTEM)/bin/python -m mxfront run --old-numpy -m pytest -v -o filterwarnings=ignore \
		-o 'python_files=check_*.py' tests/ecosystem $(ARGS)

# MXNet's own tests of its ONNX exporter, on ours.
build/test_onnx_operators.py: | $(MXNET_CLONE)
	mkdir -p $(@D)
	git -C $(MXNET_CLONE) show $(MXNET_REVISION):tests/python-pytest/onnx/test_operators.py > $@.part
	mv $@.part $@

test-onnx: $(BUILT) build/test_onnx_operators.py
	ORT_DISABLE_TELEMETRY=1 PYTHONPATH=. $(BIN)/python -m mxfront run --old-numpy -m pytest -q \
		--tb=line -p tests.onnx.tally -o filterwarnings=ignore -o tmp_path_retention_policy=none \
		build/test_onnx_operators.py $(ARGS)

lint: $(INSTALLED) $(STUBS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(BIN):$$PATH" cython-lint $(filter-out %.h %.c,$(CYTHON_SOURCES)) \
		$(wildcard mxfront/_compiling/embedded/*.pxi)
	$(BIN)/lint-imports

stubs: $(STUBS)

demo: $(BUILT)
	$(BIN)/python examples/digits/demo.py

# The peers are optional: the benchmarks leave out one that cannot be installed.
bench: $(BUILT)
	-@$(MAKE) --no-print-directory .venv-mxnet
	-$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m benchmarks.run $(ARGS)

# Only a full run redraws the chart of docs/performance.md. OpenVINO comes without its
# dependencies, so that its telemetry is left out.
bench-models: $(BUILT)
	-@$(MAKE) --no-print-directory .venv-mxnet
	-$(BIN)/python -m pip install --quiet torch==2.13.0
	-$(BIN)/python -m pip install --quiet onnx==1.24.0 onnxruntime==1.32.0
	-$(BIN)/python -m pip install --quiet --no-deps openvino==2026.5.1
	$(BIN)/python -m pip install --quiet matplotlib
	$(BIN)/python -m benchmarks.models $(or $(ARGS),--chart docs/models.svg)

# MXNet's exporter needs an `onnx` of its own time.
bench-exports: $(BUILT)
	-@$(MAKE) --no-print-directory .venv-mxnet
	-.venv-mxnet/bin/python -m pip install --quiet numpy==1.23.5 onnx==1.14.1
	$(BIN)/python -m benchmarks.exports $(ARGS)

bench-operators: $(BUILT)
	-@$(MAKE) --no-print-directory .venv-mxnet
	-$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m benchmarks.sweep $(ARGS)

bench-accuracy: $(BUILT)
	-$(BIN)/python -m pip install --quiet huggingface_hub safetensors
	-$(BIN)/python -m pip install --quiet --no-deps scikit-image==0.26.0 mlxtend==0.25.0
	$(BIN)/python -m benchmarks.accuracy $(ARGS)

bench-peak: $(BUILT)
	$(BIN)/python -m benchmarks.peak $(ARGS)

bench-numpy: $(BUILT)
	-$(BIN)/python -m pip install --quiet torch==2.13.0
	-$(BIN)/python -m pip install --quiet numba==0.68.1
	-$(BIN)/python -m pip install --quiet jax==0.10.2
	-$(BIN)/python -m pip install --quiet numexpr==2.14.2 autograd==1.9.1
	$(BIN)/python -m benchmarks.scientific $(ARGS)

bench-optimize: $(BUILT)
	$(BIN)/python -m pip install --quiet numba==0.68.1
	$(BIN)/python -m benchmarks.optimize $(ARGS)

bindings: $(INSTALLED)
	$(BIN)/python -m pip install --quiet pybind11==3.1.0 nanobind==3.1.0
	$(BIN)/python -m benchmarks.bindings

# Measure what each Cython module buys, and rewrite docs/accelerators.md.
justify: $(BUILT)
	$(BIN)/python -m pip install --quiet matplotlib
	$(BIN)/python -m benchmarks.justify $(ARGS)

# Real MXNet, as oracle and peer. It needs an old NumPy, hence x86-64 and Python 3.11.
.venv-mxnet:
	$(PYTHON) -m venv $@ && $@/bin/python -m pip install --quiet --only-binary=numpy,mxnet \
		mxnet==1.9.1 numpy==1.23.5 scikit-learn opencv-python-headless pytest-benchmark \
		|| { rm -rf $@; exit 1; }

# The checked build is made in a copy of the tree, where the bounds checks that single functions
# turn off are turned on again. CPython leaks at exit by design, so leaks are left to the tests.
CHECKED := build/sanitize

$(CHECKED)/.built: $(CYTHON_SOURCES) setup.py | $(INSTALLED)
	rm -rf $(CHECKED) && mkdir -p $(addprefix $(CHECKED)/,$(sort $(dir $(CYTHON_SOURCES))))
	cp setup.py pyproject.toml README.md LICENSE $(CHECKED)
	touch $(CHECKED)/mxfront/__init__.py $(CHECKED)/mxfront/_cy/__init__.py
	for file in $(CYTHON_SOURCES); do \
		sed -E 's/(boundscheck|initializedcheck)\(False\)/\1(True)/g' $$file > $(CHECKED)/$$file; \
	done
	cd $(CHECKED) && MXFRONT_BUILD=checked MXFRONT_REQUIRE_CYTHON=1 \
		$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

sanitize-threads:
	mkdir -p build
	$(CC) -std=gnu11 -O1 -g -fsanitize=thread -pthread -Imxfront/_cy/native/include \
		tests/backends/pool_driver.c mxfront/_cy/native/runtime/threads.c -o build/pool_driver
	build/pool_driver

sanitize: $(CHECKED)/.built sanitize-threads
	rm -rf $(CHECKED)/tests && cp -R tests examples pyproject.toml $(CHECKED)
	find mxfront -name '*.py' | tar -cf - -T - | tar -xf - -C $(CHECKED)
	cd $(CHECKED) && PYTHONPATH=$$PWD PYTHONMALLOC=malloc \
		MXFRONT_PYTHON= MXFRONT_REQUIRE_CYTHON=1 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
		$(BIN)/python -m pytest -q --capture=sys \
		$(or $(ARGS),tests/accelerators tests/ndarray tests/symbol tests/graph tests/backends \
			tests/array_api/test_fast_paths.py)

# A second copy of the package, for gdb. PYTHONPATH=build/debug selects it.
debug: $(INSTALLED)
	MXFRONT_BUILD=debug MXFRONT_REQUIRE_CYTHON=1 \
		$(BIN)/python setup.py --quiet build --build-base build/debug --build-lib build/debug

annotate: $(patsubst mxfront/_cy/%.pyx,build/annotate/%.html,$(filter %.pyx,$(CYTHON_SOURCES)))

build/annotate/%.html: mxfront/_cy/%.pyx $(CYTHON_SOURCES) | $(INSTALLED)
	mkdir -p $(@D)
	$(BIN)/cython -3 -X annotation_typing=False --annotate --output-file $(@D)/$*.c $<

clean:
	rm -rf build dist $(BUILT) mxfront/*/*.so mxfront/*/_stubs/*.pyi
