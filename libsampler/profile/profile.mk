# zlib is here for the CRC-32 of a finished profile's sections.
NEEDED_HEADERS += zlib.h:zlib1g-dev
READER_MODULES += zlib
