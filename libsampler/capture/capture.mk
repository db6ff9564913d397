HANDLER_OBJECTS := $(ARCH_OBJECTS) $(filter-out %/loading.o,$(UNWIND_OBJECTS)) $(RECORD_OBJECTS) \
	$(call objects_in,libsampler/capture/handler)
SAMPLER_SONAME := libsampler.so.1

# Fortified headers would define the very functions that are wrapped.
$(CAPTURE_OBJECTS): OBJECT_FLAGS = -U_FORTIFY_SOURCE -fno-plt

# The handler's objects, linked together, may need nothing but what is on the list.
$(BUILD)/handler-checked: $(HANDLER_OBJECTS) libsampler/capture/handler/allowed_calls.txt
	$(call step,CHECK,handler) $(CC) -r -nostdlib $(HANDLER_OBJECTS) -o $@.o
	@nm --undefined-only --format=just-symbols $@.o > $@.calls
	@if grep -vxFf $(lastword $^) $@.calls; then \
		echo "The signal handler may not use the names above; see $(lastword $^)." >&2; exit 1; fi
	@touch $@

# Bound at once, so that the handler never enters the loader; and never unloaded from under it.
$(BUILD)/$(SAMPLER_SONAME): $(CAPTURE_OBJECTS) $(FORMAT_OBJECTS) libsampler/capture/exports.map $(BUILD)/handler-checked
	$(call step,LINK) $(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SAMPLER_SONAME),-z,defs,-z,now,-z,nodelete \
		-Wl,--version-script,$(filter %.map,$^) $(filter %.o,$^) -o $@

$(BUILD)/libsampler.so: $(BUILD)/$(SAMPLER_SONAME)
	@ln -sf $(SAMPLER_SONAME) $@

# Its cleanup must run when a C++ body throws.
$(BUILD)/obj/libsampler/api/sampler/bench.o: OBJECT_FLAGS += -fexceptions

$(BUILD)/tests/unit/test_lockstep: $(BUILD)/obj/libsampler/capture/handler/lockstep.o
