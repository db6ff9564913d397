NEEDED_HEADERS += lzma.h:liblzma-dev demangle.h:libiberty-dev libdwarf.h:libdwarf-dev
READER_MODULES += liblzma libdwarf

# libdwarf 20210528 has no .pc file, and keeps its headers in a folder of their own.
SOURCE_FLAGS += -idirafter /usr/include/libdwarf
# Debian keeps demangle.h there, and Fedora in /usr/include.
SOURCE_FLAGS += -idirafter /usr/include/libiberty
READER_LIBS += -ldwarf -liberty -pthread

# The library is also the program that reads debug data for it: see worker/host.h.
$(BUILD)/libsampler-reader.so: private READER_LIBS += -Wl,--entry=symbol_host_start
