# The outside engine walks stacks too.
READER_OBJECTS += $(ARCH_OBJECTS) $(UNWIND_OBJECTS)
