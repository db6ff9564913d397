NEEDED_HEADERS += jansson.h:libjansson-dev \
	protobuf-c/protobuf-c.h:libprotobuf-c-dev
CLI_MODULES += jansson libprotobuf-c
BUILD_PACKAGES += protobuf-c-compiler protobuf-compiler
TEST_PACKAGES += valgrind $(call unless_found,go,golang-go)

# protobuf-c 1.5 warns when it is called by its own name.
PROTOC = $(shell command -v protoc || echo protoc-c)
PPROF_MESSAGES := $(BUILD)/generated/pprof.pb-c
CLI_OBJECTS += $(BUILD)/obj/$(PPROF_MESSAGES).o
$(BUILD)/obj/cli/export/pprof.o: $(PPROF_MESSAGES).h
$(PPROF_MESSAGES).c $(PPROF_MESSAGES).h &: cli/export/pprof.proto | $(BUILD)/headers-found
	@command -v protoc-gen-c >/dev/null || \
		{ echo "Missing package: protobuf-c-compiler. 'make deps' installs it." >&2; exit 1; }
	@mkdir -p $(@D)
	$(call step,GEN) $(PROTOC) -I$(<D) --c_out=$(@D) $<
BENCH_PACKAGES += google-perftools python3-dbg
