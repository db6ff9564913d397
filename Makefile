# Everything is written under $(BUILD). Folders add their own rules and packages in *.mk files.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
PKG_CONFIG ?= pkg-config

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all deps demo clean

# Each entry is HEADER:PACKAGE, so that a missing header can be named by its Debian package.
NEEDED_HEADERS := libunwind.h:libunwind-dev libelf.h:libelf-dev glib.h:libglib2.0-dev \
	zstd.h:libzstd-dev
BUILD_PACKAGES = build-essential pkg-config \
	$(foreach need,$(NEEDED_HEADERS),$(lastword $(subst :, ,$(need))))
READER_MODULES := glib-2.0 libelf libzstd
READER_LIBS = $(call pkg_config,--libs,$(READER_MODULES)) -lm
CLI_LIBS = $(call pkg_config,--libs,$(CLI_MODULES))

# A recipe starts with $(call step,VERB), which prints one short line. V=1 prints the commands.
step = $(if $(filter 1,$(V)),,@printf '  %-5s %s\n' $1 $(or $2,$(@:$(BUILD)/%=%));)

# Asked late, and one module at a time, so that `make deps all` works on a bare machine.
pkg_config = $(foreach module,$2,$(shell $(PKG_CONFIG) $1 $(module) 2>/dev/null))
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := \
	$$(patsubst -I%,-isystem %,$$(call pkg_config,--cflags,$$(READER_MODULES) $$(CLI_MODULES))))$(LIBRARY_CFLAGS)
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -DSPROF_VERSION_TEXT='"$(VERSION)"' -Wall -Wextra \
	-Iinclude -Ilibsampler -I. -I$(BUILD)/generated $(CPPFLAGS) $(LIBRARY_CFLAGS)

sources_in = $(sort $(wildcard $(addsuffix /*.c,$1) $(addsuffix /*/*.c,$1)))
objects_in = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources_in,$1))
FORMAT_OBJECTS := $(call objects_in,libsampler/format)
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
ARCH_OBJECTS := $(call objects_in,libsampler/arch/$(ARCH))
UNWIND_OBJECTS := $(call objects_in,libsampler/unwind)
RECORD_OBJECTS := $(call objects_in,libsampler/record)
CAPTURE_OBJECTS := $(ARCH_OBJECTS) $(UNWIND_OBJECTS) $(RECORD_OBJECTS) \
	$(call objects_in,libsampler/capture libsampler/api/sampler)
READER_OBJECTS := $(FORMAT_OBJECTS) $(call objects_in,$(addprefix libsampler/,profile symbols view report))
API_OBJECTS := $(call objects_in,libsampler/api/reader)
CLI_OBJECTS := $(call objects_in,cli)

# Outer folders first, since inner ones use their variables.
include $(foreach pattern,libsampler/*/*.mk cli/*/*.mk tests/*.mk tests/*/*.mk,$(sort $(wildcard $(pattern))))

all: $(BUILD)/sprof $(BUILD)/libsampler.so $(BUILD)/libsampler-reader.so

$(BUILD)/obj/%.o: %.c | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(call step,CC,$<) $(CC) $(SOURCE_FLAGS) -fPIC -fvisibility=hidden $(CFLAGS) $(OBJECT_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/reader.a: $(READER_OBJECTS)
	@rm -f $@
	$(call step,AR) $(AR) qcs $@ $^

$(BUILD)/libsampler-reader.so: $(API_OBJECTS) $(BUILD)/reader.a
	$(call step,LINK) $(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-z,defs,--as-needed,--exclude-libs,ALL $^ $(READER_LIBS) -o $@

$(BUILD)/sprof: $(CLI_OBJECTS) $(BUILD)/reader.a
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed $^ $(CLI_LIBS) $(READER_LIBS) -o $@

$(BUILD)/headers-found: | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@missing=; command -v $(PKG_CONFIG) >/dev/null || missing=" pkg-config"; \
	command -v $(firstword $(CC)) >/dev/null || missing=" build-essential$$missing"; \
	for need in $(sort $(NEEDED_HEADERS)); do \
		echo "#if !__has_include(<$${need%:*}>)@#error@#endif" | tr @ '\n' | \
			$(CC) $(SOURCE_FLAGS) -E - >/dev/null 2>&1 || missing="$$missing $${need#*:}"; \
	done; \
	[ -z "$$missing" ] || { echo "Missing packages:$$missing. 'make deps' installs them." >&2; exit 1; }
	@touch $@

# Installs what the other goals on the command line need: `make deps test` takes TEST_PACKAGES too.
wanted = $(if $(filter $1,$(MAKECMDGOALS)),$2)
PACKAGES = $(sort $(BUILD_PACKAGES) $(call wanted,test% soak bench fuzz lint,$(TEST_PACKAGES)) \
	$(call wanted,bench,$(BENCH_PACKAGES)) $(call wanted,lint,$(LINT_PACKAGES)))
APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get
deps:
	@missing=$$(for package in $(PACKAGES); do \
		dpkg-query -W -f '$${Status}\n' $$package 2>/dev/null | grep -q 'ok installed' || echo $$package; \
	done); \
	[ -z "$$missing" ] || { $(APT) update && $(APT) install -y --no-install-recommends $$missing; }

demo: all
	$(CC) -O2 -g docs/examples/demo.c -lm -o $(BUILD)/demo
	$(BUILD)/sprof run -o $(BUILD)/demo.data $(BUILD)/demo

clean:
	rm -rf $(BUILD)

-include $(wildcard $(addprefix $(BUILD)/obj/,*/*.d */*/*.d */*/*/*.d))
