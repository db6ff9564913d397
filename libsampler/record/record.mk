# The outside engine writes recordings too.
READER_OBJECTS += $(RECORD_OBJECTS)
