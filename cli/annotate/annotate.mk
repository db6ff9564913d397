NEEDED_HEADERS += capstone/capstone.h:libcapstone-dev
TEST_PACKAGES += vim
