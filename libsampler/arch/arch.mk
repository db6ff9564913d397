# The sampler links no libgcc, where the compiler would keep its atomic operations.
ifeq ($(ARCH),aarch64)
SOURCE_FLAGS += -mno-outline-atomics
# So that execl saves no vector registers, on what may be a crash handler's small stack.
$(BUILD)/obj/libsampler/capture/wrappers/exec.o: private SOURCE_FLAGS += -mgeneral-regs-only
endif
