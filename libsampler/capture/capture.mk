HANDLER_OBJECTS := $(ARCH_OBJECTS) $(filter-out %/loading.o,$(UNWIND_OBJECTS)) $(RECORD_OBJECTS) \
	$(call objects_in,libsampler/capture/timers libsampler/capture/handler)
# The allocator's wrappers are a library of their own, so that they cost nothing without --heap.
ALLOCATOR_OBJECTS := $(call objects_in,libsampler/capture/allocators)
CAPTURE_OBJECTS := $(filter-out $(ALLOCATOR_OBJECTS),$(CAPTURE_OBJECTS))
# A fork child faults in each stretch of code that it runs, so this is linked together.
FORK_OBJECTS := $(patsubst %,$(BUILD)/obj/libsampler/%.o,api/sampler/locks record/blocks record/tasks \
	format/recording_file $(addprefix capture/,handler/code_survey handler/rules handler/samples \
	handler/signal_stack handler/timers process/exit_notice process/process process/session \
	process/startup threads/thread_pool threads/thread_pool_lock threads/threads threads/watchdog \
	timers/machine wrappers/fork zones/thread_zones))
HEAP_SONAME := libsampler-heap.so.1
SAMPLER_SONAME := libsampler.so.1
SYMBOL_VERSIONS := libsampler/arch/$(ARCH)/libc_versions.map libsampler/capture/exports.map
OBJCOPY ?= objcopy

# Fortified headers would define the very functions that are wrapped, and link-time
# optimization would part the assembly from what it names.
$(CAPTURE_OBJECTS): OBJECT_FLAGS = -U_FORTIFY_SOURCE -fdata-sections -fno-lto
$(ALLOCATOR_OBJECTS): OBJECT_FLAGS = -U_FORTIFY_SOURCE -fno-stack-protector

# The handler's objects, linked together, may need nothing but what is on the list.
$(BUILD)/handler-checked: $(HANDLER_OBJECTS) libsampler/capture/handler/allowed_calls.txt
	$(call step,CHECK,handler) $(CC) -r -nostdlib $(HANDLER_OBJECTS) -o $@.o
	@nm --undefined-only --format=just-symbols $@.o > $@.calls
	@if grep -vxFf $(lastword $^) $@.calls; then \
		echo "The signal handler may not use the names above; see $(lastword $^)." >&2; exit 1; fi
	@touch $@

# The linker says which libunwind it would take.
$(BUILD)/obj/libunwind_image.o: libsampler/capture/linking/libunwind_image.awk | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(call step,EMBED,libunwind) \
		file=$$($(CC) $(LDFLAGS) -shared -nostdlib -lunwind-generic -Wl,--trace -o $@ | grep -m1 libunwind) && \
		readelf -lW "$$file" | awk -v file="$$file" -f $< > $(@:.o=.s) && $(CC) -c $(@:.o=.s) -o $@

# All of the library in one object, with weak imports; see linking/binding.h. A trial link with libc
# first shows that none is misspelled.
$(BUILD)/obj/sampler.o: $(FORK_OBJECTS) $(CAPTURE_OBJECTS) $(FORMAT_OBJECTS) $(BUILD)/obj/libunwind_image.o $(SYMBOL_VERSIONS)
	$(call step,LINK,sampler.o) $(CC) -r -nostdlib $(filter %.o,$^) -l:libc_nonshared.a -o $@
	@$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-z,defs $(SYMBOL_VERSIONS:%=-Wl,--version-script,%) $@ -o $@.trial
	@nm --undefined-only --format=just-symbols $@ > $@.imports
	@$(OBJCOPY) --weaken-symbols=$@.imports $@

# If a library of the program's has a variable by a wrapper's name, the loader would warn that ours
# is the larger. The size is the third word of three in a symbol.
clear_wrapper_sizes = table=$$(readelf -SW $@ | sed -n 's/.* DYNSYM *[^ ]* \([^ ]*\) .*/0x\1/p') && \
	readelf -W --dyn-syms $@ | awk '$$4 == "FUNC" && $$8 !~ /^sprof_/ { print $$1 + 0 }' | while read -r i; do \
		dd if=/dev/zero of=$@ bs=8 count=1 seek=$$((table / 8 + 3 * i + 2)) conv=notrunc status=none; done

# It binds its own imports and edits its own symbols, and is never unloaded from under the handler.
# Sorting puts the small variables together, so that a start touches few pages.
$(BUILD)/$(SAMPLER_SONAME): $(BUILD)/obj/sampler.o $(BUILD)/handler-checked
	$(call step,LINK) $(CC) -shared -nodefaultlibs $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SAMPLER_SONAME) \
		-Wl,-z,lazy,-z,norelro,-z,separate-code,-z,nodelete,--hash-style=gnu,--sort-section=alignment \
		$(SYMBOL_VERSIONS:%=-Wl,--version-script,%) $< -o $@
	@$(clear_wrapper_sizes)

$(BUILD)/libsampler.so: $(BUILD)/$(SAMPLER_SONAME)
	@ln -sf $(SAMPLER_SONAME) $@

$(BUILD)/$(HEAP_SONAME): $(ALLOCATOR_OBJECTS) $(call objects_in,libsampler/capture/linking) $(BUILD)/$(SAMPLER_SONAME)
	$(call step,LINK) $(CC) -shared -nostdlib $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(HEAP_SONAME),-rpath,'$$ORIGIN' \
		-Wl,-z,norelro,-z,separate-code,-z,nodelete,--hash-style=gnu,--no-as-needed \
		$(ALLOCATOR_OBJECTS) $(filter %_object.o,$^) $(BUILD)/$(SAMPLER_SONAME) -o $@

$(BUILD)/libsampler-heap.so: $(BUILD)/$(HEAP_SONAME)
	@ln -sf $(HEAP_SONAME) $@
all: $(BUILD)/libsampler-heap.so

# Its cleanup must run when a C++ body throws.
$(BUILD)/obj/libsampler/api/sampler/bench.o: OBJECT_FLAGS += -fexceptions

$(BUILD)/tests/unit/test_timers: $(call objects_in,libsampler/capture/timers)
