# The sampler links no libgcc, where the compiler would keep its atomic operations.
ifeq ($(ARCH),aarch64)
SOURCE_FLAGS += -mno-outline-atomics
endif
