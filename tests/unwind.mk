# Libraries with hand-written assembly, for the walker to cross.
TEST_PACKAGES += libgmp-dev libssl-dev
$(BUILD)/tests/unit/test_inference: private READER_LIBS += -lgmp -lcrypto
$(BUILD)/tests/unit/test_instructions: private READER_LIBS += -lcapstone
