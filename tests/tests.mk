# Test programs, the guest's files, and the targets that run them.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/checked/%.o,$(wildcard tests/support/*.c))
PROBE_SOURCES := $(wildcard vmtest/probe/*.c)
GUEST_TOOLS := $(patsubst vmtest/tools/%.c,$(BUILD)/vmtest/bin/%,$(wildcard vmtest/tools/*.c))
CALL32 := $(BUILD)/vmtest/bin/call32

.PHONY: unit-tests fuzzers sanitized guest fleet-guest fleet-builds
.PHONY: check test test-long test-fleet test-reboot test-arm64 bench demo picture shell

$(BUILD)/checked/tests/%.o $(BUILD)/release/tests/%.o $(BUILD)/release/vmtest/%.o: C_BASE += -Itests

# The compiler's comparisons are of its own numbers, which guide no fuzzer, and tracing them is slow.
$(addprefix $(BUILD)/checked/userspace/,compile/%.o table/%.o base/intern.o): \
	SANITIZE += -O2 -fno-sanitize-coverage=trace-cmp,stack-depth

$(BUILD)/checked/tests/config/test_profile.o: $(BUILD)/gen/profiles.inc

$(BUILD)/checked/libsupport.a: $(TEST_SUPPORT)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(UNIT_TESTS) $(FUZZERS): $(BUILD)/%: $(BUILD)/checked/%.o $(BUILD)/checked/libsupport.a \
		$(BUILD)/checked/libcordon.a
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) $(if $(filter $@,$(FUZZERS)),-fsanitize=fuzzer) $(filter %.o,$^) \
		$(filter %.a,$^) $(LIBS) -lcmocka -o $@

# In these, the rig takes the place of libbpf and of the cgroups.
$(patsubst %.c,$(BUILD)/%,$(shell grep -l daemon/rig/rig.h tests/daemon/*.c)): \
	$(patsubst %.c,$(BUILD)/checked/%.o,$(wildcard tests/daemon/rig/*.c))

# tests/cli/relay.bats runs this one.
RIGGED_RELAY := $(BUILD)/tests/relay/cordon-relay
$(RIGGED_RELAY): $(addprefix $(BUILD)/checked/,userspace/relay/main.o tests/relay/rig.o libcordon.a)
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) $^ $(LIBS) -o $@

$(BUILD)/vmtest/bin/probe: $(PROBE_SOURCES:%.c=$(BUILD)/release/%.o)
	@mkdir -p $(@D)
	$(CC) -static -pthread $^ -o $@

$(GUEST_TOOLS): $(BUILD)/vmtest/bin/%: $(BUILD)/release/vmtest/tools/%.o $(BUILD)/release/libcordon.a
	@mkdir -p $(@D)
	$(CC) -pthread $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

# It has no C library, so the linker that the build has anyway will do.
$(CALL32): vmtest/tools/call32-$(MACHINE).S
	@mkdir -p $(@D) $(BUILD)/release
	$(CLANG) --target=$(if $(filter arm64,$(MACHINE)),armv7a-linux-gnueabi,i386-linux-gnu) -c $< -o $(BUILD)/release/call32.o
	$(LD) -m $(if $(filter arm64,$(MACHINE)),armelf_linux_eabi,elf_i386) -z noexecstack $(BUILD)/release/call32.o -o $@

$(BUILD)/vmtest/bin/become: LIBS := -static
$(BUILD)/vmtest/bin/emulator: LIBS += -lvterm
$(BUILD)/vmtest/bin/differential: $(addprefix $(BUILD)/release/tests/support/,reference.o sample.o)
$(BUILD)/tests/cli/test_watch_notify: | $(BUILD)/vmtest/bin/notifier

SANITIZED := $(BUILD)/sanitized/cordon $(BUILD)/sanitized/cordond
$(BUILD)/sanitized/cordon: $(BUILD)/checked/userspace/cli/main.o
$(BUILD)/sanitized/cordond: $(BUILD)/checked/userspace/daemon/main.o
$(SANITIZED): $(BUILD)/checked/vmtest/guest/sanitizer.o $(BUILD)/checked/libcordon.a
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

sanitized: $(SANITIZED)
unit-tests: $(UNIT_TESTS) $(RIGGED_RELAY)
fuzzers: $(FUZZERS)

guest: all $(BUILD)/vmtest/bin/probe $(GUEST_TOOLS) $(CALL32)
	@$(MAKE) -s install PREFIX=/usr/local DESTDIR=$(abspath $(BUILD))/stage

# KVM=1 and KERNEL=6.1 apply to every guest. CASE=NAME and FILTER=REGEX select kernel cases, and
# leave out the other suites.
GUEST_OPTIONS = $(if $(filter-out 0,$(KVM)),--kvm) $(addprefix --kernel ,$(KERNEL))
CASE_FILES = $(foreach name,$(CASE),$(or $(wildcard $(foreach in,cases long,vmtest/$(in)/$(basename $(name)).bats)),$(name)))
SELECTED = $(CASE)$(value FILTER)
FILTER_OPTION = $(if $(value FILTER),--filter '$(subst ','\'',$(value FILTER))')
LONG_SUITES = $(if $(filter test-long,$@),sanitized $(if $(KERNEL)$(filter arm64,$(MACHINE)),,arm64))
ARM64_GUEST = scripts/for-arm64 $(BUILD) $(SUBMAKE) -s guest

# Lint has built all that these suites need.
check: lint
	@$(SETUP) test
	@BUILD=$(BUILD)/lint scripts/run-tests --quick unit cli fuzz

test test-long:
	@$(SETUP) $(if $(filter test-long,$@),long,test)
	+@$(SUBMAKE) -s guest $(if $(SELECTED),,unit-tests fuzzers $(filter-out arm64,$(LONG_SUITES))) && \
		$(if $(and $(if $(SELECTED),,all),$(filter arm64,$(LONG_SUITES))),$(ARM64_GUEST),true) || \
		{ echo "0 passed, 1 failed"; exit 1; }
	@BUILD=$(BUILD) scripts/run-tests $(if $(filter test-long,$@),--long) \
		$(if $(SELECTED),,unit cli fuzz $(LONG_SUITES)) kernel -- $(GUEST_OPTIONS) $(CASE_FILES) \
		$(FILTER_OPTION)

test-arm64:
	@$(SETUP) test arm64
	+@$(SUBMAKE) -s all && $(ARM64_GUEST) || { echo "0 passed, 1 failed"; exit 1; }
	@BUILD=$(BUILD)/arm64 VMTEST_ARCH=arm64 scripts/run-tests kernel -- $(addprefix --kernel ,$(KERNEL)) \
		$(CASE_FILES) $(FILTER_OPTION)

fleet-guest: guest
	@scripts/make-deb $(BUILD) $(VERSION) >/dev/null
	@scripts/make-rpm $(BUILD) $(VERSION) >/dev/null

fleet-builds:
	+@vmtest/fleet-builds $(BUILD)/vmtest/builds $(VERSION)

test-fleet:
	@$(SETUP) fleet
	+@$(SUBMAKE) -s fleet-guest $(if $(filter package% upgrade%,$(or $(CASE),package)),fleet-builds) || \
		{ echo "0 passed, 1 failed"; exit 1; }
	@lintian --allow-root --fail-on error,warning $(BUILD)/deb/cordon_*.deb || \
		{ echo "0 passed, 1 failed"; exit 1; }
	@BUILD=$(BUILD) scripts/run-tests kernel -- --fleet $(GUEST_OPTIONS) \
		$(foreach name,$(CASE),$(or $(wildcard vmtest/fleet/$(basename $(name)).bats),$(name))) \
		$(FILTER_OPTION)

test-reboot:
	@$(SETUP) fleet
	+@$(SUBMAKE) -s guest
	@BUILD=$(BUILD) KVM=$(KVM) bats --timing vmtest/reboot

# Counting instructions needs one CPU, so the part two-cpus has guests of its own, one at a time.
BENCH_LOG = >>$(BUILD)/bench.log || { grep -v ' *figure ' $(BUILD)/bench.log; exit 1; }

bench:
	@$(SETUP) bench
	+@$(SUBMAKE) -s guest
	@: >$(BUILD)/bench.log
ifneq ($(strip $(PART)),two-cpus)
	@BUILD=$(BUILD) vmtest/bench/root $(BUILD)/vmtest/bench.tar \
		$(if $(filter real,$(or $(PART),real)),$(BUILD)/vmtest/bench-real.tar)
	@BUILD=$(BUILD) vmtest/run --count --timeout 0 $(addprefix --kernel ,$(KERNEL)) \
		--exec '/opt/vmtest/bench/guest $(filter-out two-cpus,$(PART))' $(BENCH_LOG)
endif
ifneq ($(if $(PART),$(filter two-cpus,$(PART)),all),)
	@for kernel in $(or $(KERNEL),oldest newest); do \
		BUILD=$(BUILD) vmtest/run --kernel $$kernel --cpus 2 --exec /opt/vmtest/bench/two-cpus $(BENCH_LOG); \
	done
endif
	@python3 -B vmtest/bench/report.py $(BUILD)/bench.log $(BUILD)/bench.json

demo:
	@$(SETUP) demo
	@echo "Building Cordon..."
	+@$(SUBMAKE) -s guest
	@echo "Booting a virtual machine, so that nothing is loaded into this one's kernel..."
	@BUILD=$(BUILD) vmtest/run $(GUEST_OPTIONS) $(if $(KERNEL),,--kernel newest) --exec /opt/vmtest/demo/run

picture:
	@$(SETUP) demo
	+@$(SUBMAKE) -s guest
	@BUILD=$(BUILD) vmtest/run --kernel oldest --exec /opt/vmtest/demo/picture >$(BUILD)/picture.log
	sed -n '/^<svg/,/^<\/svg/p' $(BUILD)/picture.log >docs/prompt.svg

shell:
	@$(SETUP) demo
	+@$(SUBMAKE) -s guest
	@BUILD=$(BUILD) vmtest/run $(GUEST_OPTIONS) --shell
