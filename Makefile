# `make` builds, `make install` installs, and neither installs a package.
# `make deb`, `make demo`, `make check`, `make test` and `make lint` first install what they need.

VERSION := 0.1.0
PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
DEB_VERSION ?= $(VERSION)
BUILD ?= build
CLANG ?= clang
# Ubuntu's bpftool is a wrapper, which works only if the tools of the running kernel are installed.
BPFTOOL ?= $(or $(lastword $(wildcard /usr/lib/linux-tools/*/bpftool)), \
	$(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool || echo bpftool))
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -fno-plt -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
JOBS ?= $(shell nproc)
# A cross build takes what it must run, and the man pages, from the finished native build in NATIVE.
NATIVE ?= $(BUILD)
MACHINE := $(subst aarch64,arm64,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))

PACKAGES := libbpf yaml-0.1 jansson libsystemd libsodium libcares libgit2 libxxhash openssl
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wstrict-prototypes $(WERROR)
INCLUDES := -Iuserspace -Ibpf -isystem $(BUILD)/gen \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
# A char is signed in the BPF programs, which share code with the rest, and on arm64 it would not be.
# Debian 12's c-ares lacks the functions that later ones prefer.
C_BASE := -std=gnu11 -fsigned-char -D_GNU_SOURCE -DCARES_NO_DEPRECATED \
	-DCORDON_VERSION='"$(VERSION)"' $(INCLUDES) $(WARNINGS)
LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) -lresolv -lhttp_parser
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -std=gnu11 -D__TARGET_ARCH_$(MACHINE:x86_64=x86) -Ibpf \
	-idirafter $(PKG_CONFIG_SYSROOT_DIR)/usr/include/$(shell $(CC) -print-multiarch) $(WARNINGS)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

SOURCES := $(wildcard userspace/*/*.c userspace/*/*/*.c userspace/*/*/*/*.c)
LIBRARY_SOURCES := $(filter-out %/main.c,$(SOURCES))
BPF_SOURCES := $(sort $(wildcard bpf/*/*.bpf.c))
PROFILES := $(wildcard policy/*.yaml)
SKELETON := $(BUILD)/gen/cordon.skel.h
GENERATED := $(if $(BPF_SOURCES),$(SKELETON)) $(BUILD)/gen/profiles.inc
HELPERS := $(BUILD)/bin/cordon-worker $(BUILD)/bin/cordon-resolver $(BUILD)/bin/cordon-history \
	$(BUILD)/bin/cordon-patch $(BUILD)/bin/cordon-relay
PROGRAMS := $(BUILD)/bin/cordon $(BUILD)/bin/cordond $(HELPERS)
DOCS := $(filter-out docs/testing.md,$(wildcard docs/*.md))
REFERENCE := $(wildcard docs/reference/*.md)
# Each page for users is in a man page: one of man/ includes it, or it becomes cordon-NAME(7).
TOPICS := $(filter-out architecture performance commands daemon policy, \
	$(basename $(notdir $(DOCS) $(REFERENCE))))
MANUALS := $(patsubst %.md,$(NATIVE)/%,$(wildcard man/*.md)) $(TOPICS:%=$(NATIVE)/man/cordon-%.7)
UNITS := $(wildcard scripts/systemd/*)
EXAMPLES := $(wildcard scripts/examples/*)
INSTALLED_UNITS = $(addprefix $(DESTDIR)$(UNITDIR)/,$(notdir $(UNITS)))
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: all install uninstall deb rpm arm64 deb-arm64 clean dependencies
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS) $(MANUALS)

# A target that installs packages builds in a second make, which sees them. Two of those must not
# share the build directory at once.
SETUP = $(if $(NO_SETUP),true,scripts/setup)
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
ifneq ($(filter check test test-long test-fleet test-reboot test-arm64 bench deb rpm arm64 deb-arm64 demo shell lint format clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

dependencies:
	@$(PKG_CONFIG) --print-errors --exists $(PACKAGES) && command -v $(CLANG) >/dev/null && \
		command -v $(BPFTOOL) >/dev/null && command -v lowdown >/dev/null || { \
		echo "Building needs clang, bpftool, lowdown and these libraries: $(PACKAGES) http-parser."; \
		echo "On Debian, Ubuntu, Fedora and Arch, 'scripts/setup build' installs them."; exit 1; } >&2

$(BUILD)/bpf/%.o: bpf/%.bpf.c | dependencies
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/bpf/cordon.o: $(BPF_SOURCES:bpf/%.bpf.c=$(BUILD)/bpf/%.o)
	$(BPFTOOL) gen object $@ $^

$(SKELETON): $(BUILD)/bpf/cordon.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name cordon_bpf >$@

$(BUILD)/gen/profiles.inc: scripts/embed-profiles $(PROFILES)
	@mkdir -p $(@D)
	scripts/embed-profiles $(PROFILES) >$@

EMBED_SOURCES := userspace/embed/main.c $(wildcard userspace/base/*.c) \
	$(addprefix userspace/config/parse/,node.c syntax.c text.c)

$(BUILD)/gen/embed: $(EMBED_SOURCES:%.c=$(BUILD)/release/%.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/gen/profile_trees.inc: $(NATIVE)/gen/embed $(PROFILES)
	@mkdir -p $(@D)
	$^ >$@

$(BUILD)/gen/to_json.inc: scripts/embed-profiles userspace/import/to_json.py
	@mkdir -p $(@D)
	$^ >$@

# Each flavour is a tree of objects and an archive of all that is not a main().
define flavour
$(BUILD)/$(1)/%.o: %.c | dependencies
	@mkdir -p $$(@D)
	$(2) $$(C_BASE) $(3) -MD -MP -c $$< -o $$@

$(BUILD)/$(1)/userspace/import/python.o: $(BUILD)/gen/to_json.inc
$(BUILD)/$(1)/userspace/daemon/kernel/loader.o: $(SKELETON)
$(BUILD)/$(1)/userspace/config/load/profile.o: $(BUILD)/gen/profile_trees.inc
$(BUILD)/$(1)/userspace/cli/profile.o: $(BUILD)/gen/profiles.inc

$(BUILD)/$(1)/libcordon.a: $(LIBRARY_SOURCES:%.c=$(BUILD)/$(1)/%.o)
	rm -f $$@ && $$(AR) rcs $$@ $$^
endef
$(eval $(call flavour,release,$$(CC),$$(CPPFLAGS) $$(CFLAGS)))
$(eval $(call flavour,checked,$$(CLANG),$$(SANITIZE) -fsanitize=fuzzer-no-link))

$(BUILD)/bin/cordon: $(BUILD)/release/userspace/cli/main.o
# The dynamic loader asks the libraries in this order, and most symbols are the C library's.
$(BUILD)/bin/cordon: private LIBS := -lc $(LIBS)
$(BUILD)/bin/cordond: $(BUILD)/release/userspace/daemon/main.o
$(BUILD)/bin/cordon-worker: $(BUILD)/release/userspace/worker/main.o
$(BUILD)/bin/cordon-resolver: $(BUILD)/release/userspace/resolver/main.o
$(BUILD)/bin/cordon-history: $(BUILD)/release/userspace/history/main.o
$(BUILD)/bin/cordon-patch: $(BUILD)/release/userspace/patch/main.o
$(BUILD)/bin/cordon-relay: $(BUILD)/release/userspace/relay/main.o
$(PROGRAMS): $(BUILD)/release/libcordon.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

MAKE_MAN = mkdir -p $(@D) && scripts/make-man $(BUILD)/bin $(VERSION) $(@F) $< >$@

$(BUILD)/man/%: man/%.md $(REFERENCE) scripts/make-man $(PROGRAMS)
	$(MAKE_MAN)

$(BUILD)/man/cordon-%.7: docs/%.md scripts/make-man | dependencies
	$(MAKE_MAN)

$(BUILD)/man/cordon-%.7: docs/reference/%.md scripts/make-man | dependencies
	$(MAKE_MAN)

install: all
	install -D -m 755 $(BUILD)/bin/cordon $(DESTDIR)$(PREFIX)/bin/cordon
	install -D -m 755 $(BUILD)/bin/cordond $(DESTDIR)$(PREFIX)/sbin/cordond
	install -D -m 755 -t $(DESTDIR)$(PREFIX)/libexec/cordon $(HELPERS)
	install -D -m 644 -t $(SHARE)/cordon/policy $(PROFILES) $(wildcard policy/*.json)
	install -D -m 644 -t $(SHARE)/doc/cordon $(DOCS)
	install -D -m 644 -t $(SHARE)/doc/cordon/reference $(REFERENCE)
	install -D -m 644 -t $(SHARE)/man/man1 $(filter %.1,$(MANUALS))
	install -D -m 644 -t $(SHARE)/man/man5 $(filter %.5,$(MANUALS))
	install -D -m 644 -t $(SHARE)/man/man7 $(filter %.7,$(MANUALS))
	install -D -m 644 -t $(SHARE)/man/man8 $(filter %.8,$(MANUALS))
	install -D -m 644 completions/cordon.bash $(SHARE)/bash-completion/completions/cordon
	install -D -m 644 completions/_cordon $(SHARE)/zsh/site-functions/_cordon
	$(if $(EXAMPLES),install -D -m 644 -t $(SHARE)/doc/cordon/examples $(EXAMPLES))
	install -D -m 644 -t $(DESTDIR)$(UNITDIR) $(UNITS)
	sed -i -e 's,^ExecStart=cordond,ExecStart=$(PREFIX)/sbin/cordond,' \
		-e 's,; cordon stats,; $(PREFIX)/bin/cordon stats,' \
		-e 's,^ExecStart=cordon ,ExecStart=$(PREFIX)/bin/cordon ,' $(INSTALLED_UNITS)

deb:
	@$(SETUP) deb
	+@$(SUBMAKE) -s all
	@scripts/make-deb $(BUILD) $(DEB_VERSION)

rpm:
	@$(SETUP) rpm
	+@$(SUBMAKE) -s all
	@scripts/make-rpm $(BUILD) $(VERSION)

# These build for arm64 on x86-64, in $(BUILD)/arm64.
arm64 deb-arm64:
	@$(SETUP) arm64 $(if $(filter deb-%,$@),deb)
	+@$(SUBMAKE) -s all
	+@scripts/for-arm64 $(BUILD) $(SUBMAKE) -s all
	@$(if $(filter deb-%,$@),scripts/for-arm64 $(BUILD) scripts/make-deb $(BUILD)/arm64 $(DEB_VERSION))

uninstall:
	rm -f $(INSTALLED_UNITS)
	rm -f $(DESTDIR)$(PREFIX)/bin/cordon $(DESTDIR)$(PREFIX)/sbin/cordond
	rm -rf $(DESTDIR)$(PREFIX)/libexec/cordon $(SHARE)/cordon $(SHARE)/doc/cordon
	rm -f $(addprefix $(SHARE)/man/man[1578]/,$(notdir $(MANUALS)))
	rm -f $(SHARE)/bash-completion/completions/cordon $(SHARE)/zsh/site-functions/_cordon

clean:
	rm -rf $(BUILD)

include tests/tests.mk
include scripts/lint.mk
-include $(shell find $(addprefix $(BUILD)/,bpf release checked) -name '*.d' 2>/dev/null)
