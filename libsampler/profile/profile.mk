# For the CRC-32 of a finished profile's sections, and all that deflates or inflates.
NEEDED_HEADERS += libdeflate.h:libdeflate-dev
READER_LIBS += -ldeflate
