# `make lint` and `make format`. Lint builds in a directory of its own, with -Werror.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy

CODE_DIRECTORIES := bpf userspace tests vmtest
C_FILES := $(shell find $(CODE_DIRECTORIES) -name '*.[ch]')
SHELL_FILES := $(sort $(shell find completions tests vmtest -name '*.bats' -o -name '*.bash'; \
	grep -rlE '^(.!.*[/ ](ba)?sh|. shellcheck shell=.*)$$' .ci scripts tests vmtest))
PYTHON_FILES = $(shell find userspace vmtest/bench -name '*.py') scripts/check-calls
TIDY_STAMPS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
LINTS := lint-format lint-includes lint-calls lint-hooks lint-shell lint-python lint-build lint-tidy

.PHONY: lint format $(LINTS)

lint:
	@$(SETUP) lint
	+@$(SUBMAKE) -s --keep-going --output-sync BUILD=$(BUILD)/lint WERROR=-Werror $(LINTS)
	@echo "lint: clean"

format:
	@$(SETUP) lint
	@$(CLANG_FORMAT) -i $(C_FILES)

# These two look only at the files that have changed since they last passed.
lint-format: $(BUILD)/format.ok
lint-shell: $(SHELL_FILES:%=$(BUILD)/shell/%.ok)

$(BUILD)/format.ok: $(C_FILES) .clang-format
	$(CLANG_FORMAT) --dry-run --Werror $(if $(filter .clang-format,$?),$(C_FILES),$?)
	@mkdir -p $(@D) && touch $@

$(BUILD)/shell/%.ok: % $(filter %.bash,$(SHELL_FILES))
	shellcheck --external-sources --source-path=SCRIPTDIR $<
	@mkdir -p $(@D) && touch $@

lint-includes:
	scripts/check-includes

lint-calls: $(SOURCES:%.c=$(BUILD)/release/%.o)
	scripts/check-calls $(BUILD)

lint-hooks:
	scripts/check-hooks
	scripts/check-boundary

lint-python:
	flake8 --max-line-length=100 $(shell find $(CODE_DIRECTORIES) -name '*.py') scripts/check-calls
	mypy --strict --no-error-summary --cache-dir=$(BUILD)/mypy $(PYTHON_FILES)

lint-build: all unit-tests fuzzers $(BUILD)/vmtest/bin/probe $(GUEST_TOOLS)

lint-tidy: $(TIDY_STAMPS)

# A stamp depends on the file's object, and so on every header that the file includes.
define tidy
@mkdir -p $(@D)
$(CLANG_TIDY) --quiet $(filter %.c,$^) -- $(1) -fno-caret-diagnostics
@touch $@
endef

$(BUILD)/tidy/bpf/%.bpf.ok: bpf/%.bpf.c $(BUILD)/bpf/%.o .clang-tidy
	$(call tidy,$(BPF_FLAGS))

$(BUILD)/tidy/tests/%.ok: tests/%.c $(BUILD)/checked/tests/%.o .clang-tidy
	$(call tidy,$(C_BASE) -Itests)

$(BUILD)/tidy/%.ok: %.c $(BUILD)/release/%.o .clang-tidy
	$(call tidy,$(C_BASE) -Itests)
