READER_OBJECTS += $(call objects_in,libsampler/perf)
